//! What data an operation would destroy. Only this module makes [`Losses`], and every operation
//! that can destroy data carries them, so none can go around `--allow-data-loss`.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use crate::Result;
use crate::plan::{PlanContext, PlannedNode};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loss {
    /// As `NAMESPACE/NAME`.
    Claim(String),
    /// Every object in the API.
    Datastore,
    /// What was written since the data that a restore brings back.
    LaterWrites,
    Ca,
    /// Whatever it has stored.
    Addon(String),
    /// All that is on a machine or a disk of a cluster that is deleted.
    Everything,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Losses(BTreeSet<Loss>);

/// What an operation does away with.
#[derive(Debug, Clone, Copy)]
pub enum Doomed<'a> {
    /// A node's machine, or all that we put on a host.
    Machine(&'a PlannedNode<'a>),
    /// A node's Kubernetes, as when it is reset to join again. Its disk stays.
    Kubernetes(&'a PlannedNode<'a>),
    /// Every copy of the data store.
    Datastore,
    /// The data store's contents, for those of another time.
    LaterWrites,
    Ca,
    Release {
        namespace: &'a str,
        name: &'a str,
    },
    /// One of MicroK8s's.
    Addon(&'a str),
}

/// Disabling any other may take claims, secrets or custom resources with it.
const STATELESS_ADDONS: [&str; 7] =
    ["dashboard", "dns", "helm", "helm3", "host-access", "ingress", "metrics-server"];

pub fn lost_with(scene: &PlanContext<'_>, doomed: Doomed<'_>) -> Result<Losses> {
    let losses = match doomed {
        Doomed::Machine(node) => {
            let claims = node.machine.iter().flat_map(|_| scene.claims_on(node.name()));
            let datastore = scene.data_goes_with(node).then_some(Loss::Datastore);
            claims.map(|claim| Loss::Claim(claim.into())).chain(datastore).collect()
        }
        Doomed::Kubernetes(_) => BTreeSet::new(),
        Doomed::Datastore => [Loss::Datastore].into(),
        Doomed::LaterWrites => [Loss::LaterWrites].into(),
        Doomed::Ca => [Loss::Ca].into(),
        Doomed::Release { namespace, name } => {
            let claims = scene.api.map(|api| crate::releases::claims_of(api, namespace, name));
            claims.into_iter().flatten().map(Loss::Claim).collect()
        }
        Doomed::Addon(name) if STATELESS_ADDONS.contains(&name) => BTreeSet::new(),
        Doomed::Addon(name) => [Loss::Addon(name.into())].into(),
    };
    Ok(Losses(losses))
}

impl Losses {
    /// For `delete`, which says what it does.
    pub fn everything() -> Self {
        Self([Loss::Everything].into())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Loss> {
        self.0.iter()
    }

    pub fn is_within(&self, approved: &Self) -> bool {
        self.0.is_subset(&approved.0)
    }

    pub(crate) fn add(&mut self, more: &Self) {
        self.0.extend(more.iter().cloned());
    }

    pub(crate) fn claims(&self) -> Vec<&str> {
        let claims = self.iter().filter_map(|loss| match loss {
            Loss::Claim(claim) => Some(claim.as_str()),
            _ => None,
        });
        claims.collect()
    }
}

impl Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Claim(claim) => write!(f, "claim {claim}"),
            Self::Datastore => f.write_str("every object in the API"),
            Self::LaterWrites => f.write_str("later writes to the API"),
            Self::Ca => f.write_str("the CA"),
            Self::Addon(name) => write!(f, "what the add-on {name} has stored"),
            Self::Everything => f.write_str("all its data"),
        }
    }
}
