import type { ReactNode } from 'react';
import { Route, Routes } from 'react-router';
import { NoSuchPage } from '../ui/no-such-page';
import { Inbox } from './inbox';
import { TaskPage } from './task-page';

export default function TaskRoutes(): ReactNode {
  return (
    <Routes>
      <Route index Component={Inbox} />
      <Route path=":id" Component={TaskPage} />
      <Route path="*" Component={NoSuchPage} />
    </Routes>
  );
}
