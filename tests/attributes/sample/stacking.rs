//! Every function here takes the path `a b d` when `n` is 1.

use async_trait::async_trait;
use cfgmark_runtime::{intend, trace_paths};
use tracing::instrument;

#[trace_paths]
#[instrument]
pub fn above_instrument(n: u32) -> u32 {
    if n > 0 { n } else { 9 }
}

#[instrument]
#[trace_paths]
pub fn below_instrument(n: u32) -> u32 {
    if n > 0 { n } else { 9 }
}

#[trace_paths]
#[instrument(ret, err)]
pub async fn async_above_instrument(n: u32) -> Result<u32, String> {
    if n > 0 { std::future::ready(Ok(n)).await } else { Err("none".into()) }
}

#[instrument(ret, err)]
#[trace_paths]
pub async fn async_below_instrument(n: u32) -> Result<u32, String> {
    if n > 0 { std::future::ready(Ok(n)).await } else { Err("none".into()) }
}

#[async_trait]
#[trace_paths]
pub trait Store: Sync {
    async fn get(&self, n: u32) -> u32;

    async fn provided(&self, n: u32) -> u32 {
        if n > 0 { self.get(n).await } else { 9 }
    }
}

pub struct Above(u32);
pub struct Below(u32);
pub struct Inside(u32);

#[trace_paths]
#[async_trait]
impl Store for Above {
    async fn get(&self, n: u32) -> u32 {
        if n > self.0 { n } else { 9 }
    }
}

#[async_trait]
#[trace_paths]
impl Store for Below {
    async fn get(&self, n: u32) -> u32 {
        if self.0 < n { n } else { 9 }
    }
}

#[async_trait]
impl Store for Inside {
    #[trace_paths]
    #[instrument(skip(self))]
    async fn get(&self, n: u32) -> u32 {
        if n > self.0 { n } else { self.0 }
    }
}

#[trace_paths]
pub fn target(n: u32) -> u32 {
    if n > 0 { n } else { panic!("zero") }
}

#[tokio::test]
async fn calls_each_once() {
    assert_eq!([above_instrument(1), below_instrument(1)], [1, 1]);
    assert_eq!([async_above_instrument(1).await, async_below_instrument(1).await], [Ok(1), Ok(1)]);
    assert_eq!([Above(0).provided(1).await, Below(0).get(1).await, Inside(0).get(1).await], [1; 3]);
}

#[trace_paths]
#[tokio::test]
async fn traced_above_tokio() {
    if std::future::ready(true).await {
        drop(String::new())
    }
}

#[tokio::test]
#[trace_paths]
async fn traced_below_tokio() {
    if std::future::ready(true).await {
        drop(String::new())
    }
}

#[intend(target, takes = ["n > 0 is true"])]
#[tokio::test]
async fn intent_above_tokio() {
    assert_eq!(async { target(1) }.await, 1);
}

#[tokio::test]
#[intend(target, takes = ["n > 0 is true"])]
async fn intent_below_tokio() -> Result<(), String> {
    (target(1) == 1).then_some(()).ok_or("wrong".to_owned())
}

#[intend(target, takes = ["n > 0 is false"])]
#[test]
#[should_panic(expected = "zero")]
fn intent_above_should_panic() {
    target(0);
}

#[test]
#[should_panic = "zero"]
#[intend(target, takes = ["n > 0 is false"])]
fn intent_below_should_panic() {
    #![allow(unused_variables)]
    let spare = 1;
    target(0);
}

#[should_panic]
#[tokio::test]
#[intend(target, takes = ["n > 0 is false"])]
#[intend(above_instrument, takes = ["n > 0 is true"])]
async fn intents_below_both() {
    target(above_instrument(1) - 1);
}
