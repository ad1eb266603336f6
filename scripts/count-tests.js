// Sums vitest's JSON reports into CI's closing line.
import { readFileSync } from "node:fs";

const reports = process.argv.slice(2).map((file) => JSON.parse(readFileSync(file, "utf8")));
const sum = (/** @type {string} */ field) => reports.reduce((total, report) => total + report[field], 0);
// A run can fail with no failing test, as when a file does not load.
const failed = Math.max(sum("numFailedTests"), reports.filter((report) => !report.success).length);
console.log(`${sum("numPassedTests")} passed, ${failed} failed`);
