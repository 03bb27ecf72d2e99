const { buildDocument } = require("./invoice");
const { sum } = require("./money");

/** Cancels a whole order, shipping included. */
function creditNote(order) {
  return buildDocument(order, -1);
}

/** What is owed for `quantity` units of a line, after `returned` units have already come back. */
function refundFor(line, quantity, returned) {
  if (quantity < 1 || returned + quantity > line.quantity) {
    throw new RangeError(`Only ${line.quantity - returned} of ${line.sku} can be returned`);
  }
  return Math.round(line.total / line.quantity) * quantity;
}

/** Returns part of an order. `earlier` holds the results of earlier calls. Shipping is not refunded. */
function returnItems(invoice, items, earlier = []) {
  const history = earlier.flatMap((refund) => refund.items);
  const amounts = items.map(({ sku, quantity }) => {
    const line = invoice.lines.find((candidate) => candidate.sku === sku);
    if (!line) throw new RangeError(`${sku} is not on invoice ${invoice.order}`);
    const returned = sum(history.filter((item) => item.sku === sku).map((item) => item.quantity));
    return refundFor(line, quantity, returned);
  });
  return { order: invoice.order, items, total: sum(amounts) };
}

module.exports = { creditNote, returnItems };
