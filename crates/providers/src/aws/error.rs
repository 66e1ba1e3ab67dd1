//! Why a call failed, and what the user can do about it.

use hullwright_model::Error;

use super::Request;

const SIGN_IN: &str = "sign in again (`aws sso login`), or check AWS_PROFILE and your keys; after `aws login`, see docs/aws.md; then run the command again";
const THROTTLED: &[&str] = &[
    "RequestLimitExceeded",
    "Throttling",
    "ThrottlingException",
    "TooManyRequestsException",
    "ResourceCountExceeded",
];
const BAD_CREDENTIALS: &[&str] = &[
    "AuthFailure",
    "ExpiredToken",
    "InvalidClientTokenId",
    "NoCredentials",
    "SignatureDoesNotMatch",
];

#[derive(Debug, Clone)]
pub struct ApiError {
    /// `SERVICE:ACTION`, as a policy names it.
    action: String,
    /// None if AWS gave no answer.
    status: Option<u16>,
    code: String,
    pub message: String,
}

impl ApiError {
    pub fn new(request: &Request, status: Option<u16>, code: &str, message: &str) -> Self {
        let action = format!("{}:{}", request.service.name, request.action);
        // The rest is a kilobyte that only an administrator can decode.
        let message = message.split(" Encoded authorization failure").next().unwrap_or_default();
        Self { action, status, code: code.into(), message: message.into() }
    }

    pub fn is(&self, endings: &[&str]) -> bool {
        endings.iter().any(|ending| self.code.ends_with(ending))
    }

    /// Whether the call may have taken effect.
    pub fn is_uncertain(&self) -> bool {
        self.status.is_none_or(|it| it >= 500) && !self.is_throttled() && !self.lacks_capacity()
    }

    pub fn is_throttled(&self) -> bool {
        self.is(THROTTLED)
    }

    pub fn is_denied(&self) -> bool {
        self.is(&["UnauthorizedOperation", "AccessDenied", "AccessDeniedException"])
    }

    fn lacks_capacity(&self) -> bool {
        self.code.starts_with("Insufficient")
            || self.is(&["UnfulfillableCapacity", "SpotMaxPriceTooLow"])
    }

    fn hint(&self) -> Option<String> {
        Some(match () {
            () if self.is_denied() => {
                // One call may need another's right, as a launch with a role needs iam:PassRole.
                let named = self.message.split_once("to perform: ");
                let right = named.and_then(|(_, rest)| rest.split(' ').next());
                let right = right.unwrap_or(&self.action);
                if matches!(right, "iam:CreateRole" | "iam:PutRolePolicy") {
                    return Some(format!("your credentials need the right {right}, and the account the policy hullwright-nodes; see docs/aws.md"));
                }
                format!("your credentials need the right {right}; docs/aws.md lists all that hullwright needs")
            }
            () if self.is(BAD_CREDENTIALS) => SIGN_IN.into(),
            () if self.is(&["RequestExpired"]) => format!("check this machine's clock, or {SIGN_IN}"),
            () if self.lacks_capacity() => {
                "AWS has no such machine free there now; try later, or change the pool's machine.type, zones or spot".into()
            }
            () if self.is_throttled() => "AWS kept throttling the account; run the command again".into(),
            () if self.message.contains("eligible for Free Tier") => {
                "the account is on AWS's Free plan: set the pool's machine.type to t3.small, c7i-flex.large or m7i-flex.large, or upgrade the plan".into()
            }
            () if self.is(&["PendingVerification"]) => {
                "AWS checks an account's first machine in a region, for minutes or up to four hours, and then sends an email; run the command again after that".into()
            }
            () if self.message.contains("does not support creating load balancers") => {
                "AWS keeps some new accounts from load balancers until its support is asked; one control plane needs none".into()
            }
            () if self.is(&["VcpuLimitExceeded"]) => {
                "a new account's quota is 5 vCPUs, which is two machines: lower the pools' counts, or raise \"Running On-Demand Standard instances\" under Service Quotas in AWS's console".into()
            }
            () if self.is(&["LimitExceeded", "CountExceeded"]) || self.code.starts_with("TooMany") => {
                "a quota of the account is used up: raise it under Service Quotas in AWS's console, or ask for less".into()
            }
            () if self.code.is_empty() => "check the network and the endpoint, and run the command again".into(),
            () => return None,
        })
    }
}

impl From<ApiError> for Error {
    fn from(error: ApiError) -> Self {
        let ApiError { action, code, message, .. } = &error;
        let text = match code.as_str() {
            "" => format!("{action} got no answer: {message}"),
            _ => format!("{action} failed: {code}: {message}"),
        };
        Self { hint: error.hint(), ..Self::failed(text) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_account_that_may_have_no_balancer_hears_what_needs_none() {
        let refusal = ApiError {
            action: "elasticloadbalancing:CreateLoadBalancer".into(),
            status: Some(400),
            code: "OperationNotPermitted".into(),
            message: "This AWS account currently does not support creating load balancers.".into(),
        };
        assert!(refusal.hint().unwrap().contains("one control plane"));
    }
}
