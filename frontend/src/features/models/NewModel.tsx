import { Button, Group, Modal, Radio, Stack, TextInput } from "@mantine/core";
import { useState } from "react";
import { useNavigate } from "react-router";

import { api } from "../../api/client";
import { useAction } from "../../api/queries";
import { type Model, type ModelType, TYPES, useLibrary } from "../editing";
import { useModelDoor } from "../gate";
import { keyFor, TEMPLATES } from "./templates";

export function NewModel({ type, onClose }: { type: ModelType; onClose: () => void }) {
  const navigate = useNavigate();
  const [name, setName] = useState("");
  const [template, setTemplate] = useState("0");
  const taken =
    useLibrary().data?.results.flatMap((model) => (model.type === type ? model.defines.map((each) => each[1]!) : [])) ??
    [];
  const gate = useModelDoor();
  const key = keyFor(name, taken);
  const create = useAction(
    () =>
      api.post<Model>("/models", {
        type,
        name,
        content: TEMPLATES[type][Number(template)]!.write(key, name.trim(), gate.url),
      }),
    {
      refresh: ["models"],
      onSuccess: (model) => void navigate(`/models/${model.id}`),
    },
  );
  return (
    <Modal
      opened
      onClose={onClose}
      title={`New ${type === "gate" ? TYPES[type].noun : TYPES[type].noun.toLowerCase()}`}
    >
      <form
        onSubmit={(event) => {
          event.preventDefault();
          create.mutate();
        }}
      >
        <Stack>
          <TextInput
            label="Name"
            description={name.trim() ? `Its id will be ${key}` : TYPES[type].about}
            required
            data-autofocus
            value={name}
            onChange={(event) => setName(event.currentTarget.value)}
          />
          {TEMPLATES[type].length > 1 && (
            <Radio.Group label="Start from" value={template} onChange={setTemplate}>
              <Stack gap="xs" mt={6}>
                {TEMPLATES[type].map(({ label }, index) => (
                  <Radio key={label} value={String(index)} label={label} />
                ))}
              </Stack>
            </Radio.Group>
          )}
          <Group justify="flex-end">
            <Button
              type="submit"
              loading={create.isPending}
              disabled={!name.trim() || (type === "agent" && gate.isPending)}
            >
              Create
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}
