export { NoSuchPage as default } from '../ui/no-such-page';
