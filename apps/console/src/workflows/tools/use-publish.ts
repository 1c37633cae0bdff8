import { useMutation } from '@tanstack/react-query';
import { queries } from '../../api/hooks';
import { hasCode } from '../../api/problem';
import { tell, tellError } from '../../ui/tell';
import { counted } from '../../ui/words';
import { useDesign } from '../draft/design';

export interface Publishing {
  publish: (onPublished?: () => void) => void;
  isPending: boolean;
}

export function usePublish(showProblems: () => void): Publishing {
  const { keeper, editor } = useDesign();
  const { mutate, isPending } = useMutation({
    mutationFn: async (onPublished?: () => void) => {
      if (editor.getState().source !== undefined)
        throw new Error('The source view holds text that has not been read. Mend or discard it first');
      const publication = await keeper.publish();
      if (!publication)
        throw new Error("Not published yet: look over your colleague's changes, then press Update again");
      tell(`Version ${publication.version} is published`);
      void queries.invalidateQueries();
      onPublished?.();
    },
    onError(error) {
      if (hasCode(error, 'invalid')) {
        showProblems();
        tellError(`Not published: mend ${counted(error.problem.errors?.length ?? 1, 'error')} first`);
      } else tellError(error);
    },
  });
  return { publish: mutate, isPending };
}
