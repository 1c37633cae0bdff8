import type { ReactNode } from 'react';
import { Navigate, Route, Routes } from 'react-router';
import { NoSuchPage } from '../ui/no-such-page';
import { BlueprintList } from './blueprints/blueprint-list';
import { BlueprintPage } from './blueprints/blueprint-page';
import { SourceList } from './data-sources/source-list';
import { SourcePage } from './data-sources/source-page';
import { DocumentList } from './documents/document-list';
import { DocumentPage } from './documents/document-page';

export default function ContentRoutes(): ReactNode {
  return (
    <Routes>
      <Route index element={<Navigate replace to="/content/documents" />} />
      <Route path="documents" Component={DocumentList} />
      <Route path="documents/:code" Component={DocumentPage} />
      <Route path="data-sources" Component={SourceList} />
      <Route path="data-sources/:code" Component={SourcePage} />
      <Route path="blueprints" Component={BlueprintList} />
      <Route path="blueprints/:code" Component={BlueprintPage} />
      <Route path="*" Component={NoSuchPage} />
    </Routes>
  );
}
