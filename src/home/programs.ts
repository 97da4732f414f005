import { accessSync, constants } from "node:fs";
import { delimiter, resolve } from "node:path";

/** Where a shell would find this command. */
export function findProgram(command: string): string | undefined {
  const folders = command.includes("/") ? [""] : (process.env.PATH ?? "").split(delimiter);
  return folders.map((folder) => resolve(folder, command)).find(isExecutable);
}

function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
