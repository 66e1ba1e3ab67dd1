"""AWS: moto's server, behind a proxy that refuses what AWS refuses."""

import os

# moto reads these when it is imported.
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    MOTO_EC2_ENABLE_INSTANCE_TYPE_VALIDATION="true",
    MOTO_EC2_LOAD_DEFAULT_AMIS="false",
    MOTO_ENABLE_KEYPAIR_VALIDATION="true",
)
