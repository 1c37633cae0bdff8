import { Text } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { getModelRequest, type RunEventView } from '#contract/execution';
import type { Json, JsonObject } from '#kernel';
import { useRead } from '../../api/hooks';
import { Facts } from '../../ui/facts';
import { asText } from '../../ui/json';
import { ProblemAlert } from '../../ui/problem-alert';
import { counted, joined, sentence } from '../../ui/words';
import { usageOf } from '../readings';
import { asObjects, isFromOrigin, tokens } from '../wording';
import { Few, More, Part, Value } from './parts';

function Said({ name, message, tone }: { name?: string; message: JsonObject; tone?: 'answer' }): ReactNode {
  const { content, text = content, reasoning, toolCalls } = message;
  const calls = asObjects(toolCalls);
  return (
    <>
      {reasoning && <Value name="Reasoning" value={reasoning} />}
      {(Boolean(text) || calls.length === 0) && <Value name={name} value={text} tone={tone} />}
      <Few items={calls}>{(call) => <Value name={`Calls ${asText(call.name)}`} value={call.arguments} code />}</Few>
    </>
  );
}

/** The event holds only what a request adds to a chat's history, or to the request before it. */
export function ModelRequest({ run, event: { seq, data } }: { run: string; event: RunEventView }): ReactNode {
  const [asked, setAsked] = useState(false);
  const whole = useRead(getModelRequest, { id: run, seq }, { enabled: asked, staleTime: Infinity, gcTime: 0 });
  const request: Partial<Record<string, Json>> = whole.data ?? data;
  const partial = !whole.data && (data.continues !== undefined || asObjects(data.history).length > 0);
  const missing = whole.data?.missingTurns?.length;
  const tools = asObjects(request.tools).map(({ name }) => asText(name));
  return (
    <Part title="Request" note={joined(asText(request.model), partial && 'After the conversation so far')}>
      {partial && <More onClick={() => setAsked(true)}>Show the whole request</More>}
      <ProblemAlert error={whole.error} retry={whole.refetch} />
      {missing && <Text c="dimmed">The texts of {counted(missing, 'earlier turn')} are gone.</Text>}
      <Few items={asObjects(request.messages)}>
        {(message) => <Said name={sentence(asText(message.role))} message={message} />}
      </Few>
      <Facts layout="compact" of={{ 'Tools offered': tools.join(', ') }} />
      {request.schema && <Value name="Schema of the reply" value={request.schema} />}
    </Part>
  );
}

export function ModelReply({ event }: { event: RunEventView }): ReactNode {
  const { model, misfit, finishReason } = event.data;
  const cost = isFromOrigin(event) ? 'From the original run' : tokens(usageOf([event]));
  return (
    <Part title="Reply" note={joined(asText(model), cost, finishReason === 'length' && 'Cut short')}>
      <Said message={event.data} tone="answer" />
      {misfit && <Value name="It does not fit the schema" value={misfit} tone="bad" />}
    </Part>
  );
}

export function GrowingReply({ text, from }: { text: string; from?: string }): ReactNode {
  return (
    <Part title="Reply" note={joined(from, 'Being written')}>
      <Value value={text} tone="answer" />
    </Part>
  );
}
