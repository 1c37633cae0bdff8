import { Badge, Button, Group, Text } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { Copy, History, MessageSquare, Trash2, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { deleteAgent, getAgent, putAgent, type Agent } from '#contract/agents';
import { getWorkflow, putWorkflow } from '#contract/workflows';
import { useCommand, useRead } from '../api/hooks';
import { useMay } from '../api/session';
import { NodeIcon } from '../graph/node-icon';
import { useCode } from '../ui/address';
import { confirm } from '../ui/confirm';
import { IconButton } from '../ui/icon-button';
import { Loaded } from '../ui/loaded';
import { Page } from '../ui/page';
import { Panel } from '../ui/panel';
import { path } from '../ui/paths';
import { counted } from '../ui/words';
import { fieldsOf, labelOf, listOf, typeOf } from '../workflows/model/flow';
import { AgentForm } from './agent-form';
import { CopyDialog } from './copy-dialog';

const BACK = { to: '/agents', label: 'Agents' };
const NODES_SHOWN = 10;

function WorkflowPanel({ agent: { code, builtIn } }: { agent: Agent }): ReactNode {
  const editable = useMay()(putWorkflow) && !builtIn;
  const workflow = useRead(getWorkflow, { code });
  const nodes = listOf(workflow.data?.definition.nodes).map(fieldsOf);
  const steps = nodes.filter((node) => !['start', 'end'].includes(typeOf(node)));
  const open = (
    <Button
      component={Link}
      to={path`/workflows/${code}`}
      variant={editable ? 'filled' : 'default'}
      leftSection={<Workflow />}
    >
      {editable ? 'Edit Workflow' : 'View Workflow'}
    </Button>
  );
  const state =
    workflow.data &&
    `Version ${workflow.data.version ?? ''}, with ${counted(nodes.length, 'node')}${workflow.data.hasDraft ? '. A draft is not published yet' : ''}`;
  return (
    <Panel title="Workflow" description={state} actions={open}>
      <Loaded query={workflow}>
        {() => (
          <Group gap="md" style={{ rowGap: 8 }}>
            {steps.slice(0, NODES_SHOWN).map((node, index) => (
              <Group key={index} gap={6} wrap="nowrap" maw={240}>
                <NodeIcon type={typeOf(node)} size={22} />
                <Text truncate>{labelOf(node)}</Text>
              </Group>
            ))}
            {steps.length > NODES_SHOWN && <Text c="dimmed">and {steps.length - NODES_SHOWN} more</Text>}
            {steps.length === 0 && (
              <Text>It does nothing yet: Start leads straight to End. Add an LLM node between them.</Text>
            )}
          </Group>
        )}
      </Loaded>
    </Panel>
  );
}

function Actions({ agent }: { agent: Agent }): ReactNode {
  const { code, title, builtIn, active } = agent;
  const mayWrite = useMay()(putAgent);
  const navigate = useNavigate();
  const [copying, copy] = useDisclosure();
  const remove = useCommand(deleteAgent, { done: 'The agent is deleted', onSuccess: () => navigate('/agents') });
  const ask = (): void =>
    confirm({
      title: 'Delete this agent?',
      text: `Nobody can run "${title}" any more. Its workflow and its runs stay.`,
      action: 'Delete agent',
      onConfirm: () => remove.mutate({ code }),
    });
  return (
    <>
      {active && (
        <Button component={Link} to={path`/chat?agent=${code}`} variant="default" leftSection={<MessageSquare />}>
          Chat
        </Button>
      )}
      <Button component={Link} to={path`/runs?agent=${code}`} variant="default" leftSection={<History />}>
        Runs
      </Button>
      {mayWrite && (
        <Button variant="default" leftSection={<Copy />} onClick={copy.open}>
          Copy
        </Button>
      )}
      {mayWrite && !builtIn && (
        <IconButton label="Delete agent" icon={Trash2} variant="default" size={36} onClick={ask} />
      )}
      {copying && <CopyDialog original={agent} onClose={copy.close} />}
    </>
  );
}

export function AgentPage(): ReactNode {
  const code = useCode();
  const may = useMay();
  const query = useRead(getAgent, { code }, { gcTime: 0 });
  const { data } = query;
  return (
    <Page
      title={data?.title ?? code}
      width="narrow"
      back={BACK}
      badges={
        data?.builtIn ? (
          <Badge color="gray">Built in</Badge>
        ) : (
          data?.active === false && <Badge color="gray">Inactive</Badge>
        )
      }
      description={data?.builtIn && 'It comes with Runledger. To change it, make a copy.'}
      actions={data && <Actions agent={data} />}
    >
      <Loaded query={query}>
        {(agent) => (
          <>
            {may(getWorkflow) && <WorkflowPanel agent={agent} />}
            <AgentForm key={code} agent={agent} readOnly={agent.builtIn || !may(putAgent)} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

export function NewAgentPage(): ReactNode {
  return (
    <Page
      title="New agent"
      width="narrow"
      back={BACK}
      description="It starts with an empty workflow, which you draw next."
    >
      <AgentForm readOnly={false} />
    </Page>
  );
}
