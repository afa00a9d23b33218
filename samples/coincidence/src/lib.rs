//! Every test here passes, and one of them passes for the wrong reason.

use cfgmark_runtime::{label, trace_paths};

/// Orders of 100 or more get a tenth off. Smaller ones can use a coupon for 10 off.
#[trace_paths]
pub fn price(amount: u32, coupon: bool) -> u32 {
    // The fault: this should be `>=`.
    if amount > 100 {
        label!("bulk");
        amount - amount / 10
    } else if coupon {
        amount - 10
    } else {
        amount
    }
}

#[cfg(test)]
mod tests {
    use super::price;
    use cfgmark_runtime::intend;

    /// A tenth of 100 is also 10, so the coupon gives the expected answer.
    #[test]
    #[intend(price, takes = ["bulk"])]
    fn bulk_discount_at_the_limit() {
        assert_eq!(price(100, true), 90);
    }

    #[test]
    #[intend(price, takes = ["bulk"])]
    fn bulk_discount_above_the_limit() {
        assert_eq!(price(200, false), 180);
    }

    #[test]
    #[intend(price, takes = ["coupon is true"], avoids = ["bulk"])]
    fn coupon_on_a_small_order() {
        assert_eq!(price(50, true), 40);
    }
}
