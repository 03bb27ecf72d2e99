const { parse } = require("./money");

const PRODUCTS = [
  { sku: "NB-DOT", name: "Notebook, dotted", price: "14.00", grams: 320, category: "paper" },
  { sku: "NB-LIN", name: "Notebook, lined", price: "14.00", grams: 320, category: "paper" },
  { sku: "NB-GRD", name: "Notebook, grid", price: "14.00", grams: 320, category: "paper" },
  { sku: "PD-A4", name: "Sketch pad, A4", price: "9.75", grams: 540, category: "paper" },
  { sku: "PN-FTN", name: "Fountain pen", price: "42.00", grams: 60, category: "pens" },
  { sku: "PN-GEL", name: "Gel pen", price: "2.99", grams: 15, category: "pens" },
  { sku: "IN-BLU", name: "Ink, blue-black", price: "11.50", grams: 180, category: "pens" },
  { sku: "GC-25", name: "Gift card", price: "25.00", grams: 0, category: "gift-cards" },
];

const bySku = new Map(PRODUCTS.map((product) => [product.sku, { ...product, price: parse(product.price) }]));

function findProduct(sku) {
  const product = bySku.get(sku);
  if (!product) throw new RangeError(`Unknown product: ${sku}`);
  return product;
}

/** An order's items with their products and amounts before discount and tax. */
function priceItems(items) {
  return items.map(({ sku, quantity }) => {
    const product = findProduct(sku);
    return { product, quantity, amount: product.price * quantity };
  });
}

module.exports = { findProduct, priceItems };
