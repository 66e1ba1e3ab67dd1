"""Roles."""

import json
import os
from unittest.mock import patch
from xml.etree.ElementTree import Element

from standins.aws.errors import Refused
from standins.aws.query import Query
from standins.aws.region import Region


def create(region: Region, query: Query) -> Element:
    try:
        statements = json.loads(query.params["AssumeRolePolicyDocument"])["Statement"]
        statements = statements if isinstance(statements, list) else [statements]
        is_whole = all({"Effect", "Principal", "Action"} <= set(it) for it in statements)
    except (ValueError, KeyError, TypeError):
        is_whole = False
    if not is_whole:
        raise Refused("MalformedPolicyDocument", "The trust policy lacks a required field.")
    return region.forward(query)


def attach_policy(region: Region, query: Query) -> Element:
    """Loading AWS's own policies is slow, so it waits until one is wanted."""
    if query.params["PolicyArn"] not in region.iam.managed_policies:
        with patch.dict(os.environ, MOTO_IAM_LOAD_MANAGED_POLICIES="true"):
            known = {policy.arn: policy for policy in region.iam._init_aws_policies()}
        region.iam.managed_policies = known | region.iam.managed_policies
    return region.forward(query)
