const assert = require("node:assert/strict");
const { describe, it } = require("node:test");
const order1042 = require("../examples/order-1042.json");
const { buildInvoice } = require("../src/invoice");
const { negate } = require("../src/money");
const { creditNote, returnItems } = require("../src/refunds");

describe("credit notes", () => {
  it("cancels the total", () => assert.equal(creditNote(order1042).total, -buildInvoice(order1042).total));

  it("mirrors the invoice line by line", () => {
    const totals = (document) => document.lines.map((line) => line.total);
    assert.deepEqual(totals(creditNote(order1042)), totals(buildInvoice(order1042)).map(negate));
  });
});

describe("returns", () => {
  const invoice = buildInvoice({ id: 8, region: "OR", items: [{ sku: "PN-GEL", quantity: 3 }] });
  const pens = (quantity) => [{ sku: "PN-GEL", quantity }];

  it("refunds the price paid", () => assert.equal(returnItems(invoice, pens(2)).total, 598));

  it("counts earlier returns", () => {
    const earlier = [returnItems(invoice, pens(2))];
    assert.throws(() => returnItems(invoice, pens(2), earlier), /Only 1 of PN-GEL/);
  });

  it("refuses what was not bought", () => {
    assert.throws(() => returnItems(invoice, [{ sku: "PD-A4", quantity: 1 }]), /not on invoice 8/);
  });
});
