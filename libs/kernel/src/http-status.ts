/** Whether a server's refusal may pass, so that the request is worth another try. */
export const mayPass = (status: number): boolean => status === 408 || status === 429 || status >= 500;
