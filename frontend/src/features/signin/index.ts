export { SignIn } from "./SignIn";
export { PasswordOffer } from "./PasswordOffer";
