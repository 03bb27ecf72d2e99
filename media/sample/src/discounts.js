const { allocate, applyRate, format, sum } = require("./money");

const COUPONS = {
  SAVE5: { cents: 500 },
  SAVE20: { cents: 2000, minimum: 7500 },
  WELCOME: { basisPoints: 1000 },
  PENS15: { basisPoints: 1500, category: "pens" },
};

function findCoupon(code) {
  const key = code.trim().toUpperCase();
  if (!Object.hasOwn(COUPONS, key)) throw new RangeError(`Unknown coupon: ${code}`);
  return COUPONS[key];
}

/** Each item's amount if the coupon applies to it, else 0. Gift cards are never discounted. */
function eligibleAmounts(items, coupon) {
  return items.map(({ product, amount }) => {
    if (product.category === "gift-cards") return 0;
    return !coupon.category || coupon.category === product.category ? amount : 0;
  });
}

/** What a coupon takes off the whole order. */
function discountFor(items, code) {
  if (!code) return 0;
  const coupon = findCoupon(code);
  const eligible = sum(eligibleAmounts(items, coupon));
  if (eligible < (coupon.minimum ?? 0)) {
    throw new RangeError(`${code} needs an order of at least ${format(coupon.minimum)}`);
  }
  return coupon.cents ? Math.min(coupon.cents, eligible) : applyRate(eligible, coupon.basisPoints);
}

/** Each item's share of a discount, which is negative on a credit note. */
function spreadDiscount(items, code, discount) {
  if (!code) return items.map(() => 0);
  return allocate(discount, eligibleAmounts(items, findCoupon(code)));
}

module.exports = { discountFor, spreadDiscount };
