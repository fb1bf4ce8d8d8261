// This module is the dialog of every action: a form if it has one, then what would happen, then the confirmation.
import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ActionRequest, Failure } from '../../api/actions.ts';
import { Command } from '../parts/command.tsx';
import { Icon } from '../parts/icon.tsx';
import { Notice, Quiet } from '../parts/notice.tsx';
import { closeDialog } from '../state/address.ts';
import { useIsLive } from '../state/clock.ts';
import { useSession } from '../state/session.ts';
import { ACTION_NAMES } from './names.ts';
import { Review } from './review.tsx';
import { type ActionState, useAction } from './use-action.ts';

interface Props {
  request: ActionRequest;
  /** Makes the form from the errors of its fields. Without a form, the request is checked at once. */
  form?: (errors?: Record<string, string>) => ComponentChildren;
  /** Choices that are shown beside the preview. */
  options?: ComponentChildren;
}

function Refusal({ failure: { kind, message, command } }: { failure: Failure }): VNode {
  return (
    <Notice
      role="alert"
      tone="bad"
      icon="cross"
      title={kind === 'input' ? 'This is not accepted' : 'This did not work'}
    >
      <p class="message">{message}</p>
      {command && <Command text={command} />}
    </Notice>
  );
}

function Confirmation({ request, action }: { request: ActionRequest; action: ActionState }): VNode {
  const [isUnderstood, setUnderstood] = useState(false);
  const { preview, isBusy, act } = action;
  const isDangerous = Boolean(preview?.dangers.length);
  const isLive = useIsLive();
  return (
    <>
      {isDangerous && (
        <label class="check">
          <input type="checkbox" checked={isUnderstood} onChange={() => setUnderstood(!isUnderstood)} />I
          understand the risk
        </label>
      )}
      <button
        type="button"
        class={isDangerous ? 'button danger' : 'button primary'}
        disabled={isBusy || !isLive || (isDangerous && !isUnderstood)}
        // The second click of a double click on Review would land here.
        onClick={({ detail }) => detail < 2 && preview && act(preview)}
      >
        {isBusy && <Icon name="spinner" />}
        {ACTION_NAMES[request.action].confirm}
      </button>
    </>
  );
}

function Buttons({ request, form, action }: Props & { action: ActionState }): VNode {
  const { preview, isBusy, edit } = action;
  const canGoBack = form && preview;
  const isLive = useIsLive();
  return (
    <footer>
      <button
        type="button"
        class="button"
        disabled={canGoBack && isBusy}
        onClick={canGoBack ? edit : closeDialog}
      >
        {canGoBack ? 'Back' : 'Close'}
      </button>
      {!isLive && <span class="status tone-warn">The page is not live</span>}
      {preview ? (
        <Confirmation key={preview.id} request={request} action={action} />
      ) : (
        <button type="submit" class="button primary" disabled={isBusy || !isLive}>
          {isBusy && <Icon name="spinner" />}
          {form || isBusy ? 'Review' : 'Check again'}
        </button>
      )}
    </footer>
  );
}

export function ActionDialog({ request, form, options }: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const body = useRef<HTMLDivElement>(null);
  const action = useAction();
  const context = useSession()?.context;
  const { preview, failure, isBusy, check } = action;
  useLayoutEffect(() => {
    const [element, opener] = [dialog.current, document.activeElement];
    element?.showModal();
    return () => {
      element?.close();
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  useLayoutEffect(() => {
    if (!form) check(request);
  }, [form ? '' : JSON.stringify(request)]);
  // The focus never goes to the button that acts, so a held key confirms nothing.
  useLayoutEffect(() => {
    body.current?.scrollTo(0, 0);
    const field =
      form &&
      !preview &&
      body.current?.querySelector<HTMLElement>(
        failure ? '[aria-invalid=true]' : ':is(input, select, textarea):enabled',
      );
    if (!document.activeElement?.closest('.options')) (field || body.current)?.focus();
  }, [preview, failure]);
  const submit = (event: Event): void => {
    event.preventDefault();
    if (!preview && !isBusy) check(request);
  };
  const dismiss = (event: Event): void => {
    event.preventDefault();
    closeDialog();
  };
  return (
    <dialog ref={dialog} aria-labelledby="dialog-title" onCancel={dismiss}>
      <form onSubmit={submit}>
        <header>
          <div>
            <h2 id="dialog-title">{ACTION_NAMES[request.action].open}</h2>
            <p class="second">
              {request.instance} in namespace {request.namespace}
              {context && `, context ${context}`}
            </p>
          </div>
          <button type="button" class="icon-button" aria-label="Close the dialog" onClick={closeDialog}>
            <Icon name="close" />
          </button>
        </header>
        <div ref={body} class="dialog-body stack" tabIndex={-1}>
          {failure && <Refusal failure={failure} />}
          {options && <div class="options">{options}</div>}
          {preview ? (
            <Review preview={preview} home={request.namespace} />
          ) : (
            form && (
              <fieldset class="stack" disabled={isBusy}>
                {form(failure?.fields)}
              </fieldset>
            )
          )}
          {!form && !preview && !failure && <Quiet>Checking…</Quiet>}
        </div>
        <Buttons request={request} form={form} action={action} />
      </form>
    </dialog>
  );
}
