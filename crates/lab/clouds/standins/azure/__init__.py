"""A stand-in for Azure Resource Manager and its login service."""
