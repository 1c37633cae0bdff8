import { isObject } from '#kernel';
import { IMAGE_TOOL } from '../../../contract/index.js';
import type { Findings } from '../../findings.js';
import type { ModelNode } from '../../model.js';
import { fromJsonText, isBlank } from '../../written-values.js';

const DRAWS = /image|dall-e/i;

/** In Liferay such a node needs no tool, as its own model draws. That model is not used here, so the node would make no picture. */
export function withImageTool(node: ModelNode, findings: Findings): ModelNode {
  const { type, fields } = node;
  const kept = fields.get('liferay');
  const draws =
    Array.isArray(kept) &&
    kept.some((each) => isObject(each) && each.tag === 'model-name' && DRAWS.test(String(each.text)));
  const tools = fromJsonText(fields.get('tools')) ?? [];
  if (type !== 'llm' || !draws || !isBlank(fields.get('model')) || !Array.isArray(tools) || tools.length > 0)
    return node;
  findings
    .about(node)
    .warn('image-model', `names a model that draws, so it is given the tool ${IMAGE_TOOL} in its place`, 'tools');
  return { ...node, fields: new Map(fields).set('tools', [{ externalReferenceCode: IMAGE_TOOL, type: 'tool' }]) };
}
