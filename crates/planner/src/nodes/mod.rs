//! Plans for machines and for what lies on them, whichever the distribution.

pub mod adoption;
pub mod checks;
pub mod client_certificate;
pub mod firewall;
pub mod hooks;
pub mod hosts;
pub mod infrastructure;
pub mod keys;
pub mod machines;
pub mod patch;
pub mod reach;
mod rejoin;
pub mod removals;
pub mod restoring;

pub use hosts::refuse_removals;
pub use machines::{CONTROL_PLANE_LOSS, machine_network};
pub use rejoin::Rejoin;

use crate::{LabelsAndTaints, Op, PlanBuilder, PlanContext, Stage};

/// Gives each Node its pool's labels and taints, and lifts a cordon of ours.
pub fn labels(ctx: &PlanContext, plan: &mut PlanBuilder) {
    for (node, _) in ctx.workable() {
        let Some((pool, object)) = node.pool.zip(node.object) else { continue };
        let (name, wanted) = (node.name(), LabelsAndTaints::of(ctx.cluster, pool));
        if let Some((_, differences)) = wanted.patch(object) {
            plan.explain(name, differences.join(", "));
            plan.step(Stage::Addons, name, "set labels and taints", Op::Label(wanted), &[]);
        }
        if object.is_cordoned_by_us() {
            plan.explain(name, "an interrupted run left it cordoned");
            plan.chain(Stage::Addons, name, &[]).uncordon();
        }
    }
}
