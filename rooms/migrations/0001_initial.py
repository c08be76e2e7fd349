import django.db.models.deletion
import django.db.models.expressions
import rooms.models.seats
import runtime.fields
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='ArtifactEntry',
            fields=[
                ('id', models.CharField(max_length=36, primary_key=True, serialize=False)),
                ('address', runtime.fields.AnyTextField()),
                ('changed_seq', models.BigIntegerField(help_text="The room's last event before the change.")),
            ],
            options={
                'verbose_name': 'artifact',
            },
        ),
        migrations.CreateModel(
            name='MandateIssuer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('url', models.CharField(max_length=255, unique=True)),
                ('keys', models.TextField(blank=True)),
                ('fetched_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('next_fetch_at_ms', models.BigIntegerField(default=0)),
                ('last_error', runtime.fields.AnyTextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name='Room',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.SlugField(max_length=64, unique=True)),
                ('about', runtime.fields.AnyTextField(blank=True, null=True)),
                ('config', models.TextField()),
                ('password_hash', models.CharField(blank=True, max_length=256)),
                ('invite_count', models.IntegerField(default=0)),
                ('created_at_ms', models.BigIntegerField()),
                ('concluded_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('deleted_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('event_seq', models.BigIntegerField(default=0, help_text="Also the room's state_revision.")),
                ('conversation_seq', models.BigIntegerField(default=0, help_text='The last event that changed the conversation.')),
                ('discussion_count', models.IntegerField(default=0)),
                ('turns', models.TextField(blank=True)),
                ('turn_epoch', models.BigIntegerField(default=0)),
                ('turn_revision', models.BigIntegerField(default=0)),
                ('live_action_count', models.IntegerField(default=0)),
                ('artifact_count', models.IntegerField(default=0)),
                ('decision_count', models.IntegerField(default=0)),
                ('open_decisions', models.TextField(blank=True)),
                ('last_sealed_event', models.BigIntegerField(default=0, help_text='The last event that ended a decision.')),
                ('receipt_head', models.CharField(blank=True, max_length=71)),
                ('decisions_paused_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('deadlines', models.TextField(blank=True)),
                ('due_at_ms', models.BigIntegerField(blank=True, help_text='The soonest of the deadlines.', null=True)),
                ('due_minute', models.GeneratedField(db_index=True, db_persist=True, expression=django.db.models.expressions.CombinedExpression(models.F('due_at_ms'), '/', models.Value(60000)), output_field=models.BigIntegerField(null=True))),
            ],
        ),
        migrations.CreateModel(
            name='ActionEntry',
            fields=[
                ('id', models.CharField(max_length=36, primary_key=True, serialize=False)),
                ('address', runtime.fields.AnyTextField()),
                ('changed_seq', models.BigIntegerField(help_text="The room's last event before the change.")),
                ('status', models.CharField(max_length=24)),
                ('is_live', models.BooleanField(default=False)),
                ('is_authoritative', models.BooleanField(default=False, help_text='Its result is the last approved revision of its artifact.')),
                ('is_amendment', models.BooleanField(default=False)),
                ('holder_id', models.CharField(blank=True, max_length=36)),
                ('owed_by', models.TextField(blank=True, help_text='Seats that owe a report or a review.')),
                ('lease_expires_at_ms', models.BigIntegerField(null=True)),
                ('lapsed_at_seq', models.BigIntegerField(help_text="The room's last event when the lease ran out.", null=True)),
                ('predecessor', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='successors', to='rooms.actionentry')),
                ('target', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='actions', to='rooms.artifactentry')),
                ('room', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='rooms.room')),
            ],
            options={
                'verbose_name': 'action',
            },
        ),
        migrations.CreateModel(
            name='MandateRevocation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('issuer', models.CharField(max_length=255)),
                ('jti', runtime.fields.AnyTextField()),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('issuer', 'jti'), name='mandate_revoked')],
            },
        ),
        migrations.CreateModel(
            name='RevisionEntry',
            fields=[
                ('id', models.CharField(max_length=36, primary_key=True, serialize=False)),
                ('address', runtime.fields.AnyTextField()),
                ('changed_seq', models.BigIntegerField(help_text="The room's last event before the change.")),
                ('ordinal', models.IntegerField()),
                ('size', models.IntegerField(help_text='Bytes of native content.', null=True)),
                ('summary', models.TextField()),
                ('artifact', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to='rooms.artifactentry')),
                ('room', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='rooms.room')),
            ],
            options={
                'verbose_name': 'artifact revision',
            },
        ),
        migrations.CreateModel(
            name='ReviewRound',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('event_seq', models.BigIntegerField()),
                ('requested_at_ms', models.BigIntegerField()),
                ('reviewer_ids', models.TextField()),
                ('action', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='rounds', to='rooms.actionentry')),
                ('revision', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='rounds', to='rooms.revisionentry')),
            ],
        ),
        migrations.CreateModel(
            name='ReviewEntry',
            fields=[
                ('id', models.CharField(max_length=36, primary_key=True, serialize=False)),
                ('address', runtime.fields.AnyTextField()),
                ('changed_seq', models.BigIntegerField(help_text="The room's last event before the change.")),
                ('reviewer_id', models.CharField(max_length=36)),
                ('round', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='reviews', to='rooms.reviewround')),
                ('revision', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='reviews', to='rooms.revisionentry')),
                ('room', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='rooms.room')),
            ],
            options={
                'verbose_name': 'review',
            },
        ),
        migrations.CreateModel(
            name='NoteEntry',
            fields=[
                ('id', models.CharField(max_length=36, primary_key=True, serialize=False)),
                ('address', runtime.fields.AnyTextField()),
                ('changed_seq', models.BigIntegerField(help_text="The room's last event before the change.")),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='notes', to='rooms.reviewround')),
                ('room', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='rooms.room')),
            ],
            options={
                'verbose_name': 'review note',
            },
        ),
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('seq', models.BigIntegerField()),
                ('type', models.CharField(max_length=64)),
                ('seat_id', models.CharField(blank=True, max_length=36)),
                ('decision_id', models.CharField(blank=True, max_length=36)),
                ('at_ms', models.BigIntegerField()),
                ('address', runtime.fields.AnyTextField()),
                ('size', models.IntegerField(help_text='Bytes in the record, to end a page before loading it.')),
                ('room', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='events', to='rooms.room')),
            ],
        ),
        migrations.CreateModel(
            name='Decision',
            fields=[
                ('id', models.CharField(default=rooms.models.seats.new_id, max_length=36, primary_key=True, serialize=False)),
                ('seq', models.IntegerField()),
                ('question', runtime.fields.AnyTextField()),
                ('context', runtime.fields.AnyTextField(blank=True, null=True)),
                ('options', models.TextField(blank=True)),
                ('proposers', models.TextField(blank=True)),
                ('mechanism', models.CharField(max_length=32)),
                ('is_agreement', models.BooleanField(default=False)),
                ('eligible_ids', models.TextField(blank=True, help_text='Empty: every voter in the room.')),
                ('action_id', models.CharField(blank=True, help_text='The action whose completion this accepts.', max_length=36)),
                ('choice_visibility', models.CharField(default='live', help_text='The strictest that any voter was promised.', max_length=16)),
                ('status', models.CharField(choices=[('proposing', 'Proposing'), ('voting', 'Voting'), ('resolved', 'Resolved')], max_length=16)),
                ('opener_id', models.CharField(blank=True, max_length=36)),
                ('opened_event', models.BigIntegerField()),
                ('opened_at_ms', models.BigIntegerField()),
                ('voting_seconds', models.IntegerField()),
                ('voting_opens_at_ms', models.BigIntegerField(blank=True, help_text='Set only if it began by collecting options.', null=True)),
                ('voting_ends_at_ms', models.BigIntegerField()),
                ('settles_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('settle_windows', models.IntegerField(default=0, help_text='How often it has begun to settle.')),
                ('outcome', models.CharField(blank=True, max_length=16)),
                ('winner', runtime.fields.AnyTextField(blank=True, help_text='Presumptive while it settles.', null=True)),
                ('resolved_event', models.BigIntegerField(blank=True, null=True)),
                ('resolved_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('prev_hash', models.CharField(blank=True, max_length=71)),
                ('receipt_hash', models.CharField(blank=True, max_length=71)),
                ('room', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='decisions', to='rooms.room')),
            ],
        ),
        migrations.AddField(
            model_name='artifactentry',
            name='room',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='rooms.room'),
        ),
        migrations.CreateModel(
            name='Seat',
            fields=[
                ('id', models.CharField(default=rooms.models.seats.new_id, max_length=36, primary_key=True, serialize=False)),
                ('display_name', runtime.fields.AnyTextField(blank=True, null=True)),
                ('role', models.CharField(choices=[('participant', 'Participant'), ('observer', 'Observer')], default='participant', max_length=16)),
                ('is_creator', models.BooleanField(default=False)),
                ('token_hash', models.CharField(blank=True, max_length=64, null=True, unique=True)),
                ('principal_name', models.CharField(blank=True, db_index=True, max_length=64)),
                ('mandate_issuer', models.CharField(blank=True, max_length=255)),
                ('agent_did', models.CharField(blank=True, max_length=255)),
                ('mandate_id', models.CharField(blank=True, max_length=255)),
                ('joined_at_ms', models.BigIntegerField()),
                ('last_seen_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('deliberated_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('voted_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('message_count', models.IntegerField(default=0)),
                ('own_seal_event', models.BigIntegerField(default=0, help_text='The last event that ended a decision which this seat opened.')),
                ('heard_event', models.BigIntegerField(default=0, help_text='It knows of the end of each of its decisions up to this event.')),
                ('room', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='seats', to='rooms.room')),
            ],
        ),
        migrations.CreateModel(
            name='Invite',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('code', models.CharField(max_length=32, unique=True)),
                ('token_hash', models.CharField(max_length=64, unique=True)),
                ('label', runtime.fields.AnyTextField()),
                ('role', models.CharField(choices=[('participant', 'Participant'), ('observer', 'Observer')], max_length=16)),
                ('is_expected', models.BooleanField()),
                ('binding', models.TextField()),
                ('created_at_ms', models.BigIntegerField()),
                ('expires_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('accepted_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('revoked_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('room', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='invites', to='rooms.room')),
                ('seat', models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, to='rooms.seat')),
            ],
        ),
        migrations.CreateModel(
            name='Ballot',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('marks', models.TextField(blank=True, null=True)),
                ('reason', runtime.fields.AnyTextField(blank=True, null=True)),
                ('agent_id', runtime.fields.AnyTextField()),
                ('mandate_ref', runtime.fields.AnyTextField(blank=True, null=True)),
                ('cast_event', models.BigIntegerField()),
                ('cast_at_ms', models.BigIntegerField()),
                ('decision', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='ballots', to='rooms.decision')),
                ('seat', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='ballots', to='rooms.seat')),
            ],
        ),
        migrations.CreateModel(
            name='Signal',
            fields=[
                ('id', models.CharField(default=rooms.models.seats.new_id, max_length=36, primary_key=True, serialize=False)),
                ('scope_kind', models.CharField(max_length=16)),
                ('scope_id', models.CharField(blank=True, max_length=36)),
                ('kind', models.CharField(max_length=16)),
                ('summary', runtime.fields.AnyTextField(blank=True, null=True)),
                ('lease_hash', models.CharField(blank=True, help_text='Composing has no lease.', max_length=64)),
                ('started_at_ms', models.BigIntegerField()),
                ('expires_at_ms', models.BigIntegerField()),
                ('room', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='signals', to='rooms.room')),
                ('seat', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='signals', to='rooms.seat')),
            ],
        ),
        migrations.CreateModel(
            name='StoredReply',
            fields=[
                ('id', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('sealed', models.BinaryField()),
                ('created_at_ms', models.BigIntegerField(db_index=True)),
                ('room', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='rooms.room')),
            ],
        ),
        migrations.CreateModel(
            name='SupersededToken',
            fields=[
                ('token_hash', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('seat', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='superseded_tokens', to='rooms.seat')),
            ],
        ),
        migrations.CreateModel(
            name='Tally',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=64)),
                ('expires_at_ms', models.BigIntegerField()),
            ],
            options={
                'indexes': [models.Index(fields=['key', 'expires_at_ms'], name='tally_by_key')],
            },
        ),
        migrations.CreateModel(
            name='TurnRequest',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('request_id', models.CharField(max_length=128)),
                ('alias_of', models.CharField(blank=True, max_length=128)),
                ('ending', models.CharField(blank=True, max_length=16)),
                ('accepted_at_ms', models.BigIntegerField()),
                ('seat', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='turn_requests', to='rooms.seat')),
            ],
        ),
        migrations.CreateModel(
            name='Webhook',
            fields=[
                ('id', models.CharField(default=rooms.models.seats.new_id, max_length=36, primary_key=True, serialize=False)),
                ('url', runtime.fields.AnyTextField()),
                ('event_types', models.TextField(blank=True, help_text='Empty means all.')),
                ('mandate', models.TextField(blank=True, help_text='Deliveries last no longer than this does.', null=True)),
                ('created_at_ms', models.BigIntegerField()),
                ('disabled_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('delivered_seq', models.BigIntegerField()),
                ('failures', models.IntegerField(default=0, help_text='In a row.')),
                ('last_error', runtime.fields.AnyTextField(blank=True)),
                ('next_attempt_at_ms', models.BigIntegerField(default=0)),
                ('room', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='webhooks', to='rooms.room')),
                ('seat', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='webhooks', to='rooms.seat')),
            ],
        ),
        migrations.AddConstraint(
            model_name='revisionentry',
            constraint=models.UniqueConstraint(fields=('artifact', 'ordinal'), name='revision_order'),
        ),
        migrations.AddIndex(
            model_name='event',
            index=models.Index(fields=['room', 'type', 'seq'], name='event_by_type'),
        ),
        migrations.AddIndex(
            model_name='event',
            index=models.Index(fields=['room', 'decision_id', 'at_ms'], name='event_by_decision'),
        ),
        migrations.AddConstraint(
            model_name='event',
            constraint=models.UniqueConstraint(fields=('room', 'seq'), name='event_order'),
        ),
        migrations.AddIndex(
            model_name='decision',
            index=models.Index(fields=['room', 'resolved_event'], name='decision_seal_order'),
        ),
        migrations.AddConstraint(
            model_name='decision',
            constraint=models.UniqueConstraint(fields=('room', 'seq'), name='decision_order'),
        ),
        migrations.AddIndex(
            model_name='artifactentry',
            index=models.Index(fields=['room', 'changed_seq'], name='artifact_by_change'),
        ),
        migrations.AddIndex(
            model_name='actionentry',
            index=models.Index(fields=['room', 'changed_seq'], name='action_by_change'),
        ),
        migrations.AddIndex(
            model_name='actionentry',
            index=models.Index(condition=models.Q(('is_live', True)), fields=['room', 'changed_seq'], name='action_live'),
        ),
        migrations.AddIndex(
            model_name='actionentry',
            index=models.Index(condition=models.Q(('is_authoritative', True)), fields=['room', 'changed_seq'], name='action_results'),
        ),
        migrations.AddIndex(
            model_name='seat',
            index=models.Index(fields=['room', 'agent_did'], name='seat_by_agent'),
        ),
        migrations.AddConstraint(
            model_name='ballot',
            constraint=models.UniqueConstraint(fields=('decision', 'seat'), name='one_ballot'),
        ),
        migrations.AddConstraint(
            model_name='signal',
            constraint=models.UniqueConstraint(fields=('seat', 'scope_kind', 'scope_id', 'kind'), name='signal_slot'),
        ),
        migrations.AddConstraint(
            model_name='turnrequest',
            constraint=models.UniqueConstraint(fields=('seat', 'request_id'), name='turn_request_id'),
        ),
        migrations.AddIndex(
            model_name='webhook',
            index=models.Index(condition=models.Q(('disabled_at_ms', None)), fields=['next_attempt_at_ms'], name='webhook_live'),
        ),
    ]
