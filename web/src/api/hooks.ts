import {
  type UseMutationResult,
  type UseQueryOptions,
  type UseQueryResult,
  useMutation,
  useQuery,
} from '@tanstack/react-query';
import type { CallArguments, EndpointName, Endpoints, Reply } from '@towline/shared';
import { api, refresh } from './client.ts';

type Input<Name extends EndpointName> = NonNullable<CallArguments<Name>[0]>;
type ReplyOf<Name extends EndpointName> = Reply<Endpoints[Name]>;

function call<Name extends EndpointName>(name: Name, input: Input<Name>): Promise<ReplyOf<Name>> {
  return api.call(name, ...([input] as unknown as CallArguments<Name>));
}

export function useApiQuery<Name extends EndpointName>(
  name: Name,
  input: Input<Name>,
  options: Omit<UseQueryOptions<ReplyOf<Name>>, 'queryKey'> = {},
): UseQueryResult<ReplyOf<Name>> {
  return useQuery({ queryKey: [name, input], queryFn: () => call(name, input), ...options });
}

/**
 * Returns a mutation that calls the endpoint and then refetches the `staleEndpoints`. The refetch also happens after a
 * failure, because the change may have been applied even though its reply was lost.
 */
export function useApiMutation<Name extends EndpointName>(
  name: Name,
  ...staleEndpoints: EndpointName[]
): UseMutationResult<ReplyOf<Name>, Error, Input<Name>> {
  return useMutation({ mutationFn: (input) => call(name, input), onSettled: () => refresh(...staleEndpoints) });
}
