// A vitest reporter that writes its totals to a file, for the closing line of `npm test`.
import { writeFileSync } from "node:fs";

export default class CountReporter {
  /** A file that does not load, a hook that throws and an unhandled error are each a failure. */
  onTestRunEnd(files, unhandledErrors) {
    const count = (state) => files.flatMap((file) => [...file.children.allTests(state)]).length;
    const groups = files.flatMap((file) => [file, ...file.children.allSuites()]);
    const broken = groups.filter((group) => group.errors().length > 0).length;
    const failed = count("failed") + count("pending") + broken + unhandledErrors.length;
    const totals = { passed: count("passed"), failed, skipped: count("skipped") };
    writeFileSync(process.env.SHONIN_TEST_TOTALS, JSON.stringify(totals));
  }
}
