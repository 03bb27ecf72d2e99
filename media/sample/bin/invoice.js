const { readFileSync } = require("node:fs");
const { checkout } = require("../src/checkout");
const { renderInvoice } = require("../src/invoice");
const { format } = require("../src/money");

const order = JSON.parse(readFileSync(process.argv[2], "utf8"));
const dryRun = { charge: () => "dry-run" };
const { invoice, charged } = checkout(order, dryRun);

console.log(renderInvoice(invoice));
console.log(`Card charged: ${format(charged)}`);
