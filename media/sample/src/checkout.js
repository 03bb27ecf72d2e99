const { buildInvoice } = require("./invoice");

const MOST_OF_ONE_PRODUCT = 99;

function validate({ items }) {
  if (!Array.isArray(items) || items.length === 0) throw new RangeError("The order is empty");
  const seen = new Set();
  for (const { sku, quantity } of items) {
    if (!Number.isInteger(quantity) || quantity < 1 || quantity > MOST_OF_ONE_PRODUCT) {
      throw new RangeError(`The quantity of ${sku} must be between 1 and ${MOST_OF_ONE_PRODUCT}`);
    }
    if (seen.has(sku)) throw new RangeError(`${sku} is in the order twice`);
    seen.add(sku);
  }
}

/** What the customer saw in the cart, and so what we charge. */
function amountDue({ subtotal, discount, tax, shipping }) {
  return subtotal - discount + tax + shipping;
}

/** `gateway.charge` takes cents and a key that makes a repeated call harmless. It returns the payment's id. */
function checkout(order, gateway) {
  validate(order);
  const invoice = buildInvoice(order);
  const charged = amountDue(invoice);
  const payment = charged > 0 ? gateway.charge(charged, `order-${order.id}`) : null;
  return { invoice, charged, payment };
}

module.exports = { checkout };
