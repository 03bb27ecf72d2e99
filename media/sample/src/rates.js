const { applyRate, sum } = require("./money");

const REGIONS = {
  CA: { tax: 725, zone: "near" },
  OR: { tax: 0, zone: "near" },
  WA: { tax: 650, zone: "near" },
  NY: { tax: 400, zone: "far" },
  TX: { tax: 625, zone: "far" },
};

const SHIPPING = {
  near: { firstKilo: 595, furtherKilo: 150 },
  far: { firstKilo: 895, furtherKilo: 250 },
};
const FREE_SHIPPING_FROM = 10000;

function findRegion(code) {
  if (!Object.hasOwn(REGIONS, code)) throw new RangeError(`We do not ship to ${code}`);
  return REGIONS[code];
}

/** Gift cards are taxed when they are spent. */
function taxOn(product, cents, region) {
  return product.category === "gift-cards" ? 0 : applyRate(cents, findRegion(region).tax);
}

function shippingFor(items, region) {
  const { firstKilo, furtherKilo } = SHIPPING[findRegion(region).zone];
  const grams = sum(items.map(({ product, quantity }) => product.grams * quantity));
  if (grams === 0 || sum(items.map(({ amount }) => amount)) >= FREE_SHIPPING_FROM) return 0;
  return firstKilo + (Math.ceil(grams / 1000) - 1) * furtherKilo;
}

module.exports = { taxOn, shippingFor };
