"""Refusals, in each service's words."""

import json
from xml.sax.saxutils import escape

from standins.backend import Refusal, Response

_IN_XML = ("ec2", "elb", "elbv2", "iam", "sts")
_QUOTAS = {
    "AllocateAddress": "AddressLimitExceeded",
    "CreateInternetGateway": "InternetGatewayLimitExceeded",
    "CreateLoadBalancer": "TooManyLoadBalancers",
    "CreateNatGateway": "NatGatewayLimitExceeded",
    "CreateRole": "LimitExceeded",
    "CreateVpc": "VpcLimitExceeded",
    "RunInstances": "VcpuLimitExceeded",
    "StartInstances": "VcpuLimitExceeded",
}


class Refused(Exception):
    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(f"{code}: {message}")
        self.code, self.message, self.status = code, message, status

    def response(self, service: str) -> Response:
        if service not in _IN_XML:
            document = json.dumps({"__type": self.code, "message": self.message})
            return Response(self.status, document.encode(), {"Content-Type": "application/json"})
        error = f"<Code>{self.code}</Code><Message>{escape(self.message)}</Message>"
        if service == "ec2":
            body = f"<Response><Errors><Error>{error}</Error></Errors><RequestID/></Response>"
        else:
            culprit = "Sender" if self.status < 500 else "Receiver"
            body = f"<ErrorResponse><Error><Type>{culprit}</Type>{error}</Error></ErrorResponse>"
        return Response(self.status, body.encode(), {"Content-Type": "text/xml"})


def denied(service: str, user: str, permission: str, resource: str) -> Refused:
    why = (
        f"User: {user} is not authorized to perform: {permission} on resource: {resource} "
        f"because no identity-based policy allows the {permission} action"
    )
    if service == "ec2":
        opening = "You are not authorized to perform this operation."
        return Refused("UnauthorizedOperation", f"{opening} {why}", 403)
    if service in _IN_XML:
        return Refused("AccessDenied", why, 403)
    return Refused("AccessDeniedException", why)


def over_quota(action: str) -> Refused:
    return Refused(_QUOTAS.get(action, "ResourceLimitExceeded"), "The maximum has been reached.")


def injected(service: str, action: str, why: Refusal) -> Refused:
    match why, service:
        case "quota", _:
            return over_quota(action)
        case "capacity", _:
            message = "We currently do not have sufficient capacity in the zone you requested."
            return Refused("InsufficientInstanceCapacity", message, 500)
        case "throttled", "ec2":
            return Refused("RequestLimitExceeded", "Request limit exceeded.", 503)
        case "throttled", _:
            return Refused("Throttling", "Rate exceeded")
        case "unavailable", _:
            return Refused("Unavailable", "The server is overloaded.", 503)
        case "expired", "ec2":
            return Refused("RequestExpired", "Request has expired.")
        case "expired", _:
            message = "The security token included in the request is expired"
            return Refused("ExpiredToken", message, 403)
    code = "InternalError" if service == "ec2" else "InternalFailure"
    return Refused(code, "An internal error has occurred.", 500)
