import { Button, Drawer } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import { History } from 'lucide-react';
import type { ReactNode } from 'react';
import { Outlet, Route, Routes, useParams, useSearchParams } from 'react-router';
import { NoSuchPage } from '../ui/no-such-page';
import { AgentPicker } from './agent-picker';
import { ChatList } from './chat-list';
import classes from './chat.module.css';
import { EarlierChat, NewChat } from './conversation';

function Layout(): ReactNode {
  const [opened, { open, close }] = useDisclosure();
  return (
    <div className={classes.layout}>
      <div className={classes.side}>
        <ChatList />
      </div>
      <div className={classes.main}>
        <Button hiddenFrom="md" variant="subtle" radius={0} flex="none" leftSection={<History />} onClick={open}>
          Your chats
        </Button>
        <Outlet />
      </div>
      <Drawer opened={opened} onClose={close} title="Your chats" position="left" size="xs">
        <ChatList onChoose={close} />
      </Drawer>
    </div>
  );
}

function Beginning(): ReactNode {
  const agent = useSearchParams()[0].get('agent');
  return agent ? <NewChat key={agent} code={agent} /> : <AgentPicker />;
}

function ChatById(): ReactNode {
  const { id = '' } = useParams();
  return <EarlierChat key={id} id={id} />;
}

export default function ChatRoutes(): ReactNode {
  return (
    <Routes>
      <Route Component={Layout}>
        <Route index Component={Beginning} />
        <Route path=":id" Component={ChatById} />
      </Route>
      <Route path="*" Component={NoSuchPage} />
    </Routes>
  );
}
