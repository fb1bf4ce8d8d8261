// This module opens the dialog that the address names. An address only ever leads to a preview, and never acts.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Field, InstanceId, InstanceView, Part, PlanView, RunId } from '../../api/views.ts';
import { Loaded, Quiet } from '../parts/notice.tsx';
import { setQuery, useAddress } from '../state/address.ts';
import { useSession } from '../state/session.ts';
import { ActionDialog } from './dialog.tsx';
import { changesIn, type Edits } from './edits.ts';
import { Fields } from './form.tsx';

function valuesIn<T>(part: Part<T[]>): T[] {
  return part.state === 'ready' ? part.value : [];
}

function UpdateDialog({ id, part }: { id: InstanceId; part: Part<Field[]> }): VNode {
  const [edits, setEdits] = useState<Edits>(new Map());
  const { values, reset } = changesIn(valuesIn(part), edits);
  return (
    <ActionDialog
      request={{ action: 'update', ...id, parameters: values, reset }}
      form={(errors) => (
        <Loaded part={part}>
          {(fields) =>
            fields.length === 0 ? (
              <Quiet>This package has no parameters.</Quiet>
            ) : (
              <Fields fields={fields} edits={edits} errors={errors} onEdits={setEdits} />
            )
          }
        </Loaded>
      )}
    />
  );
}

function PlanChoice({
  plans,
  chosen,
  onChoice,
}: {
  plans: PlanView[];
  chosen?: PlanView;
  onChoice: (name: string) => void;
}): VNode {
  return (
    <div class="field">
      <label class="field-title" for="plan">
        Plan
      </label>
      <select
        id="plan"
        required
        value={chosen?.name ?? ''}
        onInput={({ currentTarget }) => onChoice(currentTarget.value)}
      >
        <option value="" disabled>
          Choose a plan
        </option>
        {plans.map(({ name }) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
      <p class="message second">{chosen?.description}</p>
    </div>
  );
}

function TriggerDialog({ id, part }: { id: InstanceId; part: Part<PlanView[]> }): VNode {
  const name = useAddress().searchParams.get('plan') ?? '';
  const [edits, setEdits] = useState<Edits>(new Map());
  const chosen = valuesIn(part).find((plan) => plan.name === name);
  const fields = chosen?.args ?? [];
  const choose = (plan: string): void => {
    setEdits(new Map());
    setQuery({ plan });
  };
  return (
    <ActionDialog
      request={{ action: 'trigger', ...id, plan: name, args: changesIn(fields, edits).values }}
      form={(errors) => (
        <>
          <Loaded part={part}>
            {(plans) => <PlanChoice plans={plans} chosen={chosen} onChoice={choose} />}
          </Loaded>
          <Fields key={name} fields={fields} edits={edits} errors={errors} onEdits={setEdits} />
        </>
      )}
    />
  );
}

function CancelDialog({ id }: { id: RunId }): VNode {
  const [force, setForce] = useState(false);
  const options = (
    <label class="check">
      <input type="checkbox" checked={force} onChange={() => setForce(!force)} />
      Force: also stop atomic steps, and do not wait for pods to stop
    </label>
  );
  return <ActionDialog request={{ action: 'cancel', ...id, force }} options={options} />;
}

function useActionInAddress(): string | null {
  const action = useAddress().searchParams.get('action');
  return useSession()?.readOnly === false ? action : null;
}

export function InstanceDialog({ id, view }: { id: InstanceId; view: InstanceView }): VNode | null {
  const action = useActionInAddress();
  if (action === 'update') return <UpdateDialog id={id} part={view.parameters} />;
  if (action === 'trigger') return <TriggerDialog id={id} part={view.plans} />;
  return action === 'rollback' || action === 'resume' ? (
    <ActionDialog key={action} request={{ action, ...id }} />
  ) : null;
}

export function RunDialog({ id }: { id: RunId }): VNode | null {
  const action = useActionInAddress();
  if (action === 'cancel') return <CancelDialog id={id} />;
  return action === 'approve' || action === 'resume' ? (
    <ActionDialog key={action} request={{ action, ...id }} />
  ) : null;
}
