#!/usr/bin/env bash
# One speaking turn with curl and jq. Run it against `make run`: examples/turn.sh [URL]
set -euo pipefail
url=${1:-http://127.0.0.1:8000}
api() { curl --silent --show-error --fail-with-body -H 'Content-Type: application/json' "$@"; }

# Create a room, and take a second seat in it.
slug=$(api "$url/api/rooms" -d '{"about": "Lunch", "config": {"conversation_policy": "speaking_turns"}}' | jq -r .slug)
room=$url/api/rooms/$slug
auth="Authorization: Bearer $(api "$room/join" -d '{"display_name": "Ada"}' | jq -r .participant_token)"

# Ask for the floor and wait for it. A request's id is Unix milliseconds, "_" and a UUID.
request=$(date +%s)000_$(od -An -N18 -tx1 /dev/urandom | tr -d ' \n')
api "$room/turns" -H "$auth" -d "{\"operation\": \"request\", \"request_id\": \"$request\"}" >/dev/null
api "$room/next-action?for=activity&turn_request=$request" -H "$auth" | jq -r .speaking_turn.target.status

# Read. The holder's read carries the observation, which proves that it has seen the conversation.
observation=$(api "$room?since=0" -H "$auth" | jq -r .speaking_turn.observation)

# Speak. This spends the grant, and the answer's header is its signed manifest.
api "$room/discuss" -H "$auth" -H "X-GRP-Speaking-Observation: $observation" \
  -d '{"body": "Noodles?"}' --include | grep -i '^provenance-manifest' | cut -c1-60

api "$room" -H "$auth" | jq -r '.discussion[] | "\(.who): \(.said)"'
