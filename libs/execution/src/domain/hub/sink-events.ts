import type { Json } from '#kernel';
import type { InstanceEvent, RunEventView } from '../../contract/index.js';
import { asText } from '../text.js';

const FAILED = 'Agent Invocation Failed';

/** Turns one run's events, in their order, into those of Liferay's stream. */
export class SinkTranslator {
  private answered = false;

  constructor(
    private readonly run: string,
    private readonly agent: string,
    private readonly isLlm: (node: string) => boolean,
  ) {}

  take({ type, node, data }: RunEventView): InstanceEvent | undefined {
    if (type === 'RunFailed') return this.event(FAILED, data.message, data.node);
    if (type === 'RunCancelled') return this.event(FAILED, 'The run was cancelled');
    // Without this, whoever waits for an agent that asks no model would hear nothing.
    if (type === 'RunCompleted') return this.answered ? undefined : this.event(this.agent, data.output);
    if (type !== 'ModelReplied' || node === undefined || !this.isLlm(node)) return undefined;
    // A reply that calls a tool is not yet the node's answer.
    if (Array.isArray(data.toolCalls) && data.toolCalls.length > 0) return undefined;
    this.answered = true;
    return this.event(this.agent, data.text, node);
  }

  private event(event: string, value: Json | undefined, nodeName: Json = null): InstanceEvent {
    const named = { agentDefinitionExternalReferenceCodes: [this.agent], externalReferenceCode: this.run };
    return { event, data: JSON.stringify({ data: asText(value ?? ''), nodeName, type: 'text', ...named }) };
  }
}
