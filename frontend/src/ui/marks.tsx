import { Avatar } from "@mantine/core";

export function Mark({ size }: { size: number }) {
  return <img src={`${import.meta.env.BASE_URL}mark.svg`} width={size} height={size} alt="" />;
}

export function PersonAvatar({ name, size = 26 }: { name: string; size?: number }) {
  return (
    <Avatar
      name={name}
      size={size}
      color="initials"
      allowedInitialsColors={["indigo", "teal", "violet", "blue"]}
      aria-hidden
    />
  );
}
