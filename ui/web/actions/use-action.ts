// This module takes an action through its two requests: the preview, and the confirmation of that preview.
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ActionRequest, Failure, Preview } from '../../api/actions.ts';
import { confirm, preview, RequestError } from '../server.ts';
import { announce } from '../parts/toast.tsx';
import { closeDialog, navigate } from '../state/address.ts';
import { runPath } from '../state/routes.ts';

interface Progress {
  isBusy?: boolean;
  preview?: Preview;
  failure?: Failure;
}

/** An action in a dialog. `edit` goes back to the form. */
export interface ActionState extends Progress {
  check: (request: ActionRequest) => void;
  act: (shown: Preview) => void;
  edit: () => void;
}

function failureOf(error: unknown): Failure {
  return error instanceof RequestError ? error.failure : { kind: 'failed', message: String(error) };
}

export function useAction(): ActionState {
  const [progress, setProgress] = useState<Progress>({});
  // An answer counts only if no later request was made, and the dialog is still open.
  const latest = useRef(0);
  const begin = (state: Progress): (() => boolean) => {
    setProgress(state);
    const number = ++latest.current;
    return () => number === latest.current;
  };
  useEffect(
    () => () => {
      latest.current += 1;
    },
    [],
  );

  const check = (request: ActionRequest): void => {
    const isWanted = begin({ isBusy: true });
    preview(request).then(
      (answer) => isWanted() && setProgress({ preview: answer }),
      (error: unknown) => isWanted() && setProgress({ failure: failureOf(error) }),
    );
  };
  const act = (shown: Preview): void => {
    const isWanted = begin({ isBusy: true, preview: shown });
    confirm(shown).then(
      ({ message, run }) => {
        announce(message);
        if (!isWanted()) return;
        if (run && runPath(run) !== location.pathname) navigate(runPath(run), { replace: true });
        else closeDialog();
      },
      (error: unknown) => {
        const failure = failureOf(error);
        if (!isWanted()) return announce(failure.message);
        // If the answer was lost, the same preview is confirmed again, because that cannot act twice.
        setProgress({ failure, preview: failure.kind === 'serverGone' ? shown : undefined });
      },
    );
  };
  return { ...progress, check, act, edit: () => void begin({}) };
}
