//! Doctor from the outside: text, readouts and API pages in, a report out.

mod advice;
mod api;
mod health;
mod inputs;
mod limits;
mod microk8s;
mod nodes;
mod openshift3;
mod openshift4;
mod output;
mod pasted;
mod recorded;
mod runtime;
mod security;
