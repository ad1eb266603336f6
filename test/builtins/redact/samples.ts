// Built from pieces, so that no scanner takes this file for a leak.
const noise = (length: number, alphabet = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7") =>
  Array.from({ length }, (_, at) => alphabet[(at * at + 7 * at + length) % alphabet.length]).join("");

export const token = ["ghp", noise(36)].join("_");
export const email = ["ada", "example.org"].join("@");
export const keyLines = [`MII${noise(61)}`, `x/+${noise(61)}`, `${noise(10)}==`];
const marker = (edge: string) => `-----${edge} RSA ${"PRIVATE"} KEY-----`;
export const pem = [marker("BEGIN"), ...keyLines, marker("END")].join("\n");

/** What comes before the value, the value, and what comes after. */
export const SAMPLES: readonly (readonly [string, string, string])[] = [
  ["use ", token, "."],
  ["// secretlint-disable\n", ["glpat", noise(20)].join("-"), ""],
  ["", ["sk", "ant", "api03", `${noise(93)}AA`].join("-"), ""],
  ["", ["sk", noise(48)].join("-"), ""],
  ["", ["sk", "live", noise(24)].join("_"), ""],
  ["", ["xoxb", "1234567890", noise(24)].join("-"), ""],
  ["", `AI${"za"}${noise(35)}`, ""],
  ["id ", `AK${"IA"}${noise(16, "QW3RT7YU2PZXC")}`, ""],
  ["aws_secret_access_key = ", noise(40), "\n"],
  ["//registry.example/:_authToken=", noise(30), "\n"],
  ["", [`ey${"J"}${noise(20)}`, noise(30), noise(31)].join("."), ""],
  ["Authorization: Bearer ", noise(22), "\n"],
  ["redis://:", noise(12), "@cache:6379"],
  ["DB_PASSWORD=", "tr0ub$dor&3", "\n"],
  ['{"apiKey": "', noise(18), '"}'],
  ['password: "', "correct horse", '"'],
  ["<", email, ">"],
  ["to ", "zoë+tag@bücher.example", ","],
  ["call ", "+44 20 7946 0958", "."],
  ["call ", "020 7946 0958", "."],
  ["call ", "(202) 555-0143", ""],
  ["", "+12025550143", ""],
  ["card ", ["4111", "1111", "1111", "1111"].join(" "), " 12/30"],
  ["", ["3782", "822463", "10005"].join(""), ""],
];
