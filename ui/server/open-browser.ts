// Opens the user's browser. Other users can read a program's arguments, so the token is passed in a private file.
import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

function opener(): string {
  if (process.env.BROWSER) return process.env.BROWSER;
  if (process.platform === 'darwin') return 'open';
  return process.platform === 'win32' ? 'explorer.exe' : 'xdg-open';
}

/** `url` must need no escaping in HTML. The file is removed when the process exits. */
export function openBrowser(url: string, onFailure: () => void): void {
  try {
    const folder = mkdtempSync(join(tmpdir(), 'kplan-ui-'));
    process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
    const file = join(folder, 'open.html');
    const page = `<!doctype html><title>kplan</title><meta http-equiv="refresh" content="0;url=${url}"><a href="${url}">Open kplan</a>`;
    writeFileSync(file, page, { mode: 0o600 });
    // It is detached, so that Ctrl-C does not close the browser.
    spawn(opener(), [file], { stdio: 'ignore', detached: true })
      .on('error', onFailure)
      .on('exit', (code) => code && process.platform !== 'win32' && onFailure())
      .unref();
  } catch {
    onFailure();
  }
}
