import type { ReactNode } from 'react';
import { Route, Routes } from 'react-router';
import { NoSuchPage } from '../ui/no-such-page';
import { SearchPage } from './search-page';

export default function SearchRoutes(): ReactNode {
  return (
    <Routes>
      <Route index Component={SearchPage} />
      <Route path="*" Component={NoSuchPage} />
    </Routes>
  );
}
