import { Button } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { ReactFlowProvider } from '@xyflow/react';
import { useEffect, type ReactNode } from 'react';
import { Link } from 'react-router';
import { getAgent } from '#contract/agents';
import { listNodeTypes, putWorkflow } from '#contract/workflows';
import { call } from '../api/client';
import { useMay, useSession } from '../api/session';
import { useCode } from '../ui/address';
import { Loading } from '../ui/loaded';
import { Page } from '../ui/page';
import { ProblemAlert } from '../ui/problem-alert';
import { Designer } from './designer';
import { DesignContext, type Design } from './draft/design';
import { DraftKeeper } from './draft/draft-keeper';
import { createEditor } from './draft/editor';
import { copyKey, readCopy } from './draft/local-copy';
import { orNone, readServerCopy } from './draft/server-copy';

async function openDesign(code: string, key: string, mayWrite: boolean): Promise<Design> {
  const [server, agent, { items: nodeTypes }] = await Promise.all([
    readServerCopy(code),
    call(getAgent, { code }).catch(orNone),
    call(listNodeTypes, {}),
  ]);
  if (!server) throw new Error(`There is no workflow "${code}"`);
  const { published, builtIn } = server;
  const readOnly = builtIn || !mayWrite;
  // Someone who only looks is shown what is in force.
  const stored =
    readOnly && published.version > 0 ? { ...published, revision: 0, basedOn: published.version } : server.stored;
  const editor = createEditor({ published, stored, definition: stored.definition, ...(!readOnly && readCopy(key)) });
  return { code, agent, readOnly, nodeTypes, editor, keeper: new DraftKeeper(editor, code, key) };
}

export default function DesignerPage(): ReactNode {
  const code = useCode();
  const key = copyKey(useSession(), code);
  const mayWrite = useMay()(putWorkflow);
  // Read once: from then on the keeper decides what comes in.
  const {
    data: design,
    error,
    refetch,
  } = useQuery({
    queryKey: ['design', key],
    queryFn: () => openDesign(code, key, mayWrite),
    staleTime: 'static',
    gcTime: 0,
    structuralSharing: false,
  });
  useEffect(() => (design?.readOnly === false ? design.keeper.watch() : undefined), [design]);

  if (design) {
    return (
      <DesignContext key={code} value={design}>
        <ReactFlowProvider>
          <Designer />
        </ReactFlowProvider>
      </DesignContext>
    );
  }
  if (!error) return <Loading />;
  return (
    <Page title={code} width="narrow">
      <ProblemAlert error={error} retry={refetch} />
      <Button component={Link} to="/workflows" variant="default" w="fit-content">
        All workflows
      </Button>
    </Page>
  );
}
