name: shonin
label: Shōnin
kind: platform
version: 0.1.0
description: Answer gated tool calls from any paired device.
