const assert = require("node:assert/strict");
const { describe, it } = require("node:test");
const { priceItems } = require("../src/catalog");
const { discountFor } = require("../src/discounts");
const { shippingFor, taxOn } = require("../src/rates");

const cart = (quantities) => priceItems(Object.entries(quantities).map(([sku, quantity]) => ({ sku, quantity })));

describe("coupons", () => {
  it("takes a fixed amount off", () => assert.equal(discountFor(cart({ "NB-DOT": 1 }), "SAVE5"), 500));
  it("never takes more than the order", () => assert.equal(discountFor(cart({ "PN-GEL": 1 }), "SAVE5"), 299));
  it("takes a percentage off", () => assert.equal(discountFor(cart({ "PD-A4": 1 }), "welcome"), 98));
  it("keeps to its category", () => assert.equal(discountFor(cart({ "PN-FTN": 1, "NB-DOT": 1 }), "PENS15"), 630));
  it("leaves gift cards alone", () => assert.equal(discountFor(cart({ "GC-25": 2 }), "WELCOME"), 0));
  it("names its minimum", () => assert.throws(() => discountFor(cart({ "NB-DOT": 1 }), "SAVE20"), /\$75\.00/));
  it("refuses an unknown code", () => assert.throws(() => discountFor(cart({ "NB-DOT": 1 }), "FREE"), /Unknown/));
});

describe("tax", () => {
  const [pen, giftCard] = cart({ "PN-FTN": 1, "GC-25": 1 });
  it("follows the region", () => assert.equal(taxOn(pen.product, pen.amount, "WA"), 273));
  it("is not due on gift cards", () => assert.equal(taxOn(giftCard.product, giftCard.amount, "CA"), 0));
});

describe("shipping", () => {
  it("charges the first kilo", () => assert.equal(shippingFor(cart({ "NB-DOT": 1 }), "CA"), 595));
  it("charges each further kilo begun", () => assert.equal(shippingFor(cart({ "PD-A4": 4 }), "NY"), 1395));
  it("is free from $100", () => assert.equal(shippingFor(cart({ "PN-FTN": 3 }), "TX"), 0));
  it("is free for gift cards", () => assert.equal(shippingFor(cart({ "GC-25": 1 }), "TX"), 0));
  it("refuses other regions", () => assert.throws(() => shippingFor(cart({ "NB-DOT": 1 }), "HI"), /do not ship/));
});
