export interface ScriptedCall {
  name: string;
  args: Record<string, string | number>;
}

export interface Step {
  text: string;
  call: ScriptedCall;
  /** A command that is expected to exit with an error. */
  fails?: boolean;
}

const step = (text: string, name: string, args: ScriptedCall["args"]): Step => ({ text, call: { name, args } });
const read = (text: string, path: string, range = {}): Step => step(text, "read_file", { path, ...range });
const search = (text: string, pattern: string): Step => step(text, "search", { pattern });
const run = (text: string, command: string): Step => step(text, "run_command", { command });
const runRed = (text: string, command: string): Step => ({ ...run(text, command), fails: true });
// Each edit replaces part of one line, so that it applies whichever line endings the checkout has.
const edit = (text: string, path: string, before: string, ...after: string[]): Step =>
  step(text, "edit_file", { path, old_string: before, new_string: after.join("\n") });

const ZERO_WEIGHTS_TEST = '  it("gives nothing to a weight of zero"';

const EXPLORE = [
  read("This is a scripted demo: my words are fixed, but the tools and the token counts are real.", "package.json"),
  step("Now the layout.", "list_dir", {}),
  read("The README may state the accounting rules.", "README.md"),
];

const LOCATE = [
  search("Lines and shipping must add up to the charge. Where is the charge worked out?", "charged"),
  read("In checkout.", "src/checkout.js"),
  read("The charge uses the order's whole discount. Now the invoice's total.", "src/invoice.js"),
  read("The invoice uses each line's share instead, so the shares may not add up.", "src/discounts.js"),
  read("They come from `allocate`.", "src/money.js"),
  search("It rounds each share alone: $20.00 over three lines is 3 × $6.67. Who else rounds?", "Math\\.round|allocate"),
  read("Refunds divide a line by its quantity, which is the same mistake.", "src/refunds.js"),
  read("I will add tests, so let me see how they are written.", "test/money.test.js"),
];

const EDIT = [
  edit(
    "Round every share down, then hand the leftover cents to the largest remainders.",
    "src/money.js",
    "  return weights.map((weight) => Math.round((cents * weight) / total));",
    "  const shares = weights.map((weight) => Math.floor((cents * weight) / total));",
    "  const remainder = (index) => cents * weights[index] - shares[index] * total;",
    "  const neediest = [...weights.keys()].sort((a, b) => remainder(b) - remainder(a));",
    "  for (const index of neediest.slice(0, cents - sum(shares))) shares[index] += 1;",
    "  return shares;",
  ),
  edit("Refunds should split a line the same way.", "src/refunds.js", "{ sum }", "{ allocate, sum }"),
  edit(
    "Each unit gets its own share.",
    "src/refunds.js",
    "  return Math.round(line.total / line.quantity) * quantity;",
    "  const units = allocate(line.total, Array(line.quantity).fill(1));",
    "  return sum(units.slice(returned, quantity));",
  ),
  edit(
    "A test for the split.",
    "test/money.test.js",
    ZERO_WEIGHTS_TEST,
    '  it("loses no cent", () => assert.deepEqual(allocate(2000, [1, 1, 1]), [667, 667, 666]));',
    ZERO_WEIGHTS_TEST,
  ),
  edit(
    "And one for returning a discounted line piece by piece.",
    "test/refunds.test.js",
    '  it("counts earlier returns"',
    '  it("refunds exactly the line when all of it comes back", () => {',
    '    const discounted = buildInvoice({ id: 9, region: "OR", coupon: "SAVE5", items: pens(3) });',
    "    const first = returnItems(discounted, pens(1));",
    "    const second = returnItems(discounted, pens(2), [first]);",
    "    assert.equal(first.total + second.total, discounted.lines[0].total);",
    "  });",
    "",
    '  it("counts earlier returns"',
  ),
];

const TEST_AND_DEBUG = [
  runRed("Now the whole suite.", "npm test"),
  read("Checkout passes, but two refund tests fail. The credit note first.", "test/refunds.test.js"),
  read("It must mirror the invoice. How is it built?", "src/invoice.js", { offset: 6, limit: 20 }),
  run("It spreads a negative discount.", `node -p "require('./src/money').allocate(-2000, [1, 1, 1])"`),
  read("The odd cent lands on the first line, where the invoice has it on the last.", "src/money.js"),
  edit(
    "Flooring treats the two signs differently. Split the size, then restore the sign.",
    "src/money.js",
    "  const total = sum(weights);",
    "  if (cents < 0) return allocate(-cents, weights).map(negate);",
    "  const total = sum(weights);",
  ),
  edit(
    "That deserves a test of its own.",
    "test/money.test.js",
    ZERO_WEIGHTS_TEST,
    '  it("mirrors a negative amount", () => assert.deepEqual(allocate(-2000, [1, 1, 1]), [-667, -667, -666]));',
    ZERO_WEIGHTS_TEST,
  ),
  run("The money tests.", "npm test -- test/money.test.js"),
  runRed("And the refunds.", "npm test -- test/refunds.test.js"),
  run(
    "One is left: 265 refunded of 397. Is the split right?",
    `node -p "require('./src/money').allocate(397, [1, 1, 1])"`,
  ),
  read("It is, so a unit goes missing in my own change.", "src/refunds.js"),
  edit(
    "`slice` takes an end, not a count.",
    "src/refunds.js",
    "units.slice(returned, quantity)",
    "units.slice(returned, returned + quantity)",
  ),
  run("The refunds again.", "npm test -- test/refunds.test.js"),
  run("Now the customer's own order.", "node bin/invoice.js examples/order-1042.json"),
  search("Invoice and charge agree. Is any other amount still rounded alone?", "Math\\.(round|floor|ceil)"),
  read("Only rates and weights. Tax must be rounded once per line, for both totals.", "src/rates.js"),
  read("It is. The existing test covers one order only.", "test/checkout.test.js"),
  edit(
    "I will check every coupon in a region with tax.",
    "test/checkout.test.js",
    '  it("prints a row for each line"',
    '  it("agrees with the invoice for every coupon", () => {',
    '    const items = [...order1042.items, { sku: "PN-GEL", quantity: 7 }, { sku: "IN-BLU", quantity: 1 }];',
    '    for (const coupon of ["SAVE5", "SAVE20", "WELCOME", "PENS15"]) {',
    "      const { invoice, charged } = checkout(orderOf(items, { coupon }), fakeGateway());",
    "      assert.equal(invoice.total, charged, coupon);",
    "    }",
    "  });",
    "",
    '  it("prints a row for each line"',
  ),
  run("The checkout tests.", "npm test -- test/checkout.test.js"),
  run("And everything once more.", "npm test"),
];

/** The fix of media/sample, with two slips on the way that the tests catch. */
export const DEMO_STEPS: readonly Step[] = [...EXPLORE, ...LOCATE, ...EDIT, ...TEST_AND_DEBUG];
