import * as l10n from "@vscode/l10n";
import { TOOL } from "../../conversation/tool-names.ts";
import type { Json } from "../../json.ts";

export interface ScriptedCall {
  name: string;
  args: Record<string, Json>;
}

export interface DemoStep {
  text: string;
  call: ScriptedCall;
  /** A command that is expected to exit with an error. */
  fails?: boolean;
}

const step = (text: string, name: string, args: ScriptedCall["args"]): DemoStep => ({ text, call: { name, args } });
const read = (text: string, ...targets: string[]): DemoStep => step(text, TOOL.read, { targets });
const search = (text: string, pattern: string): DemoStep => step(text, TOOL.search, { pattern });
const run = (text: string, command: string): DemoStep => step(text, TOOL.command, { command });
const runFailing = (text: string, command: string): DemoStep => ({ ...run(text, command), fails: true });
const edit = (text: string, ...edits: Json[]): DemoStep => step(text, TOOL.edit, { edits });
const change = (path: string, where: Record<string, string>, ...lines: string[]): Json => ({
  path,
  ...where,
  new_string: lines.join("\n"),
});

const ZERO_WEIGHTS_TEST = "gives nothing to a weight of zero";

const explore = (): DemoStep[] => [
  read(
    l10n.t("This is a scripted demo: my words are fixed, but the tools and the token counts are real."),
    "package.json",
  ),
  read(l10n.t("The README may state the accounting rules."), "README.md"),
  search(l10n.t("Lines and shipping must add up to the charge. Where is the charge worked out?"), "charged"),
  read(l10n.t("In checkout."), "src/checkout.js#amountDue,checkout"),
  read(l10n.t("The charge uses the order's whole discount. Now the invoice's total."), "src/invoice.js#buildDocument"),
  read(l10n.t("The invoice uses each line's share instead, so the shares may not add up."), "spreadDiscount"),
  read(l10n.t("They come from `allocate`."), "allocate"),
  search(
    l10n.t("It rounds each share alone: $20.00 over three lines is 3 × $6.67. Who else rounds?"),
    "Math\\.round|allocate",
  ),
  read(l10n.t("Refunds divide a line by its quantity, which is the same mistake."), "src/refunds.js"),
  read(
    l10n.t("I will add tests, so let me see how they are written."),
    "test/money.test.js#allocate",
    "test/refunds.test.js#returns",
  ),
];

const fix = (): DemoStep =>
  edit(
    l10n.t(
      "Round every share down, and hand the leftover cents to the largest remainders. Refunds split a line the same way, and each gets a test.",
    ),
    change(
      "src/money.js",
      { old_string: "  return weights.map((weight) => Math.round((cents * weight) / total));" },
      "  const shares = weights.map((weight) => Math.floor((cents * weight) / total));",
      "  const remainder = (index) => cents * weights[index] - shares[index] * total;",
      "  const neediest = [...weights.keys()].sort((a, b) => remainder(b) - remainder(a));",
      "  for (const index of neediest.slice(0, cents - sum(shares))) shares[index] += 1;",
      "  return shares;",
    ),
    change("src/refunds.js", { old_string: "{ sum }" }, "{ allocate, sum }"),
    change(
      "src/refunds.js",
      { old_string: "  return Math.round(line.total / line.quantity) * quantity;" },
      "  const units = allocate(line.total, Array(line.quantity).fill(1));",
      "  return sum(units.slice(returned, quantity));",
    ),
    change(
      "test/money.test.js",
      { before: ZERO_WEIGHTS_TEST },
      'it("loses no cent", () => assert.deepEqual(allocate(2000, [1, 1, 1]), [667, 667, 666]));',
    ),
    change(
      "test/refunds.test.js",
      { before: "counts earlier returns" },
      'it("refunds exactly the line when all of it comes back", () => {',
      '  const discounted = buildInvoice({ id: 9, region: "OR", coupon: "SAVE5", items: pens(3) });',
      "  const first = returnItems(discounted, pens(1));",
      "  const second = returnItems(discounted, pens(2), [first]);",
      "  assert.equal(first.total + second.total, discounted.lines[0].total);",
      "});",
    ),
  );

const testAndDebug = (): DemoStep[] => [
  runFailing(l10n.t("Now the whole suite."), "npm test"),
  read(
    l10n.t("Checkout passes, but two refund tests fail. The credit note first."),
    "test/refunds.test.js#credit notes",
  ),
  run(
    l10n.t("It must mirror the invoice, and it spreads a negative discount."),
    `node -p "require('./src/money').allocate(-2000, [1, 1, 1])"`,
  ),
  edit(
    l10n.t("Flooring treats the two signs differently. Split the size, then restore the sign."),
    change(
      "src/money.js",
      { before: "const total = sum(weights);" },
      "  if (cents < 0) return allocate(-cents, weights).map(negate);",
    ),
    change(
      "test/money.test.js",
      { after: "loses no cent" },
      'it("mirrors a negative amount", () => assert.deepEqual(allocate(-2000, [1, 1, 1]), [-667, -667, -666]));',
    ),
  ),
  run(l10n.t("The money tests."), "npm test -- test/money.test.js"),
  runFailing(l10n.t("And the refunds."), "npm test -- test/refunds.test.js"),
  run(
    l10n.t("One is left: 265 refunded of 397. Is the split right?"),
    `node -p "require('./src/money').allocate(397, [1, 1, 1])"`,
  ),
  read(l10n.t("It is, so a unit goes missing in my own change."), "refundFor"),
  edit(
    l10n.t("`slice` takes an end, not a count."),
    change("src/refunds.js", { old_string: "slice(returned, quantity)" }, "slice(returned, returned + quantity)"),
  ),
  run(l10n.t("The refunds again."), "npm test -- test/refunds.test.js"),
  run(l10n.t("Now the customer's own order."), "node bin/invoice.js examples/order-1042.json"),
  search(l10n.t("Invoice and charge agree. Is any other amount still rounded alone?"), "Math\\.(round|floor|ceil)"),
  read(l10n.t("Only rates and weights. Tax must be rounded once per line, for both totals."), "taxOn"),
  read(l10n.t("It is. The existing test covers one order only."), "test/checkout.test.js"),
  edit(
    l10n.t("I will check every coupon in a region with tax."),
    change(
      "test/checkout.test.js",
      { before: "prints a row for each line" },
      'it("agrees with the invoice for every coupon", () => {',
      '  const items = [...order1042.items, { sku: "PN-GEL", quantity: 7 }, { sku: "IN-BLU", quantity: 1 }];',
      '  for (const coupon of ["SAVE5", "SAVE20", "WELCOME", "PENS15"]) {',
      "    const { invoice, charged } = checkout(orderOf(items, { coupon }), fakeGateway());",
      "    assert.equal(invoice.total, charged, coupon);",
      "  }",
      "});",
    ),
  ),
  run(l10n.t("The checkout tests."), "npm test -- test/checkout.test.js"),
  run(l10n.t("And everything once more."), "npm test"),
];

/**
 * The steps that fix media/sample, with two mistakes that the tests catch. Built on demand, so that they are
 * translated.
 */
export function listDemoSteps(): DemoStep[] {
  return [...explore(), fix(), ...testAndDebug()];
}
