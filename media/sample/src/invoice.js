const { priceItems } = require("./catalog");
const { discountFor, spreadDiscount } = require("./discounts");
const { format, negate, sum } = require("./money");
const { shippingFor, taxOn } = require("./rates");

/** `sign` is 1 for an invoice and -1 for a credit note. */
function buildDocument(order, sign) {
  const signed = (cents) => (sign < 0 ? negate(cents) : cents);
  const items = priceItems(order.items);
  const discount = signed(discountFor(items, order.coupon));
  const shares = spreadDiscount(items, order.coupon, discount);

  const lines = items.map(({ product, quantity, amount }, index) => {
    const net = signed(amount) - shares[index];
    const tax = taxOn(product, net, order.region);
    return {
      sku: product.sku,
      name: product.name,
      quantity,
      amount: signed(amount),
      discount: shares[index],
      tax,
      total: net + tax,
    };
  });

  const shipping = signed(shippingFor(items, order.region));
  return {
    order: order.id,
    lines,
    subtotal: sum(lines.map((line) => line.amount)),
    discount,
    tax: sum(lines.map((line) => line.tax)),
    shipping,
    total: sum(lines.map((line) => line.total)) + shipping,
  };
}

function buildInvoice(order) {
  return buildDocument(order, 1);
}

function row(label, ...cells) {
  return label.padEnd(24) + cells.map((cell) => cell.padStart(10)).join("");
}

function renderInvoice(invoice) {
  const lines = invoice.lines.map(({ name, quantity, amount, discount, tax, total }) =>
    row(`${quantity} x ${name}`, ...[amount, negate(discount), tax, total].map(format)),
  );
  return [
    `Invoice for order ${invoice.order}`,
    row("Item", "Amount", "Discount", "Tax", "Total"),
    ...lines,
    row("Shipping", "", "", "", format(invoice.shipping)),
    row("Total", "", "", "", format(invoice.total)),
  ].join("\n");
}

module.exports = { buildDocument, buildInvoice, renderInvoice };
