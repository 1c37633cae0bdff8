import type { ReactNode } from 'react';
import { Route, Routes } from 'react-router';
import { NoSuchPage } from '../ui/no-such-page';
import { Account } from './account';

export default function AccountRoutes(): ReactNode {
  return (
    <Routes>
      <Route index Component={Account} />
      <Route path="*" Component={NoSuchPage} />
    </Routes>
  );
}
