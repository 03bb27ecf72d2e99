const assert = require("node:assert/strict");
const { describe, it } = require("node:test");
const order1042 = require("../examples/order-1042.json");
const { checkout } = require("../src/checkout");
const { renderInvoice } = require("../src/invoice");

function fakeGateway() {
  const charges = [];
  return { charges, charge: (cents, key) => `payment-${charges.push({ cents, key })}` };
}

const orderOf = (items, rest) => ({ id: 7, region: "CA", items, ...rest });
const pen = { sku: "PN-FTN", quantity: 1 };

describe("checkout", () => {
  it("charges the card once, with tax and shipping", () => {
    const gateway = fakeGateway();
    checkout(orderOf([pen]), gateway);
    assert.deepEqual(gateway.charges, [{ cents: 5100, key: "order-7" }]);
  });

  it("taxes a line after its discount", () => {
    const { invoice } = checkout(orderOf([pen], { coupon: "SAVE5" }), fakeGateway());
    assert.equal(invoice.tax, 268);
  });

  it("charges what the invoice adds up to", () => {
    const { invoice, charged } = checkout(order1042, fakeGateway());
    assert.equal(invoice.total, charged);
  });

  it("prints a row for each line", () => {
    const { invoice } = checkout(order1042, fakeGateway());
    assert.equal(renderInvoice(invoice).match(/^2 x Notebook/gm).length, 3);
  });

  it("refuses an empty order", () => assert.throws(() => checkout(orderOf([]), fakeGateway()), /empty/));

  it("refuses a product that is listed twice", () => {
    assert.throws(() => checkout(orderOf([pen, pen]), fakeGateway()), /twice/);
  });

  it("refuses half a pen", () => {
    assert.throws(() => checkout(orderOf([{ ...pen, quantity: 0.5 }]), fakeGateway()), /between 1 and 99/);
  });
});
