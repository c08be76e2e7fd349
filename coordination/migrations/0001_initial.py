import django.db.models.deletion
import runtime.fields
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('provenance', '0001_initial'),
        ('rooms', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='AISystem',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=120, unique=True)),
                ('version', models.CharField(blank=True, max_length=60)),
                ('role', models.CharField(choices=[('deployer', 'Deployer'), ('provider', 'Provider'), ('both', 'Provider and deployer')], max_length=16, verbose_name='your role')),
                ('risk_class', models.CharField(choices=[('annex_iii', 'High risk (Annex III)'), ('annex_i', 'High risk (Annex I product)'), ('not_high', 'Not high risk')], max_length=16)),
                ('purpose', models.TextField(verbose_name='intended purpose')),
                ('agents', models.TextField(blank=True)),
                ('scopes', models.TextField(blank=True)),
                ('instructions', models.TextField(blank=True, verbose_name='instructions for use')),
                ('accuracy', models.TextField(blank=True, verbose_name='accuracy metrics')),
                ('notices', models.TextField(blank=True, verbose_name='notices to workers and affected people')),
                ('disclosure', models.TextField(blank=True, verbose_name='how people are told that it is an AI')),
            ],
            options={
                'verbose_name': 'AI system',
            },
        ),
        migrations.CreateModel(
            name='CheckSchedule',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('is_requested', models.BooleanField(default=False)),
                ('claimed_until_ms', models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='Fingerprint',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.BigIntegerField(db_index=True)),
                ('record_id', models.BigIntegerField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name='GatewayAgent',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=64, unique=True)),
                ('endpoint', runtime.fields.AnyTextField()),
                ('tenant', runtime.fields.AnyTextField(blank=True)),
                ('token', runtime.fields.AnyTextField(blank=True, help_text="The gateway's own credential for this agent.")),
                ('card', models.TextField()),
                ('timeout_seconds', models.PositiveIntegerField()),
                ('removed_at_ms', models.BigIntegerField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Heartbeat',
            fields=[
                ('job', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('at_ms', models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='IndexCursor',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('leaves', models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='Intervention',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('approve', 'Approved'), ('override', 'Overridden'), ('reverse', 'Reversed'), ('stop', 'Stopped'), ('resume', 'Resumed'), ('revoke_turn', 'Turn revoked')], max_length=16)),
                ('subject', runtime.fields.AnyTextField(db_index=True, help_text='manifest:ID, or the scope of a stop.')),
                ('acting_agent', runtime.fields.AnyTextField(blank=True)),
                ('scope', runtime.fields.AnyTextField(blank=True)),
                ('reason', runtime.fields.AnyTextField()),
                ('by', models.CharField(max_length=200)),
                ('at_ms', models.BigIntegerField()),
                ('rev', models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='LoginAttempt',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(db_index=True, max_length=64)),
                ('at_ms', models.BigIntegerField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name='DailyCount',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField()),
                ('acting_agent', runtime.fields.AnyTextField()),
                ('scope', runtime.fields.AnyTextField()),
                ('outcome', models.CharField(max_length=64)),
                ('is_write', models.BooleanField()),
                ('origin', models.CharField(max_length=8)),
                ('calls', models.BigIntegerField()),
            ],
            options={
                'indexes': [models.Index(fields=['scope', 'day'], name='daily_count_by_scope')],
                'constraints': [models.UniqueConstraint(fields=('acting_agent', 'day', 'scope', 'outcome', 'is_write', 'origin'), name='daily_count_key')],
            },
        ),
        migrations.CreateModel(
            name='Incident',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('title', models.CharField(max_length=200)),
                ('description', models.TextField(verbose_name='what happened')),
                ('severity', models.CharField(choices=[('serious', 'Serious incident'), ('death', 'A person died'), ('widespread', 'Widespread, or critical infrastructure'), ('minor', 'Not reportable')], max_length=16)),
                ('aware_on', models.DateField(verbose_name='became aware on')),
                ('report_by', models.DateField(null=True)),
                ('reported_on', models.DateField(null=True)),
                ('closed_at_ms', models.BigIntegerField(null=True)),
                ('hold', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, to='provenance.hold')),
                ('system', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.PROTECT, related_name='incidents', to='coordination.aisystem')),
            ],
        ),
        migrations.CreateModel(
            name='PushTarget',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('task_id', models.CharField(max_length=36)),
                ('key', models.CharField(help_text="A hash of the configuration's id.", max_length=32)),
                ('owner', models.CharField(max_length=64)),
                ('agent', models.CharField(blank=True, max_length=64)),
                ('config', models.TextField()),
                ('delivered', models.PositiveIntegerField(default=0)),
                ('wanted', models.PositiveIntegerField(default=0)),
                ('not_before_ms', models.BigIntegerField(default=0)),
                ('failures', models.PositiveIntegerField(default=0)),
            ],
            options={
                'indexes': [models.Index(condition=models.Q(('delivered__lt', models.F('wanted'))), fields=['not_before_ms'], name='push_due')],
                'constraints': [models.UniqueConstraint(fields=('task_id', 'key'), name='push_target_key')],
            },
        ),
        migrations.CreateModel(
            name='Span',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField()),
                ('operation', models.CharField(max_length=64)),
                ('first', models.BigIntegerField()),
                ('last', models.BigIntegerField()),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('day', 'operation'), name='span_key')],
            },
        ),
        migrations.CreateModel(
            name='TaskEntry',
            fields=[
                ('first_rev', models.BigIntegerField(primary_key=True, serialize=False)),
                ('task_id', models.CharField(max_length=36)),
                ('owner', models.CharField(help_text="The principal's name.", max_length=64)),
                ('agent', models.CharField(blank=True, help_text="Blank for the server's own.", max_length=64)),
                ('capability', models.CharField(help_text='What reading the task exercises.', max_length=200)),
                ('context_sha', models.CharField(max_length=64)),
                ('state', models.CharField(max_length=32)),
                ('status_at_ms', models.BigIntegerField()),
            ],
            options={
                'indexes': [models.Index(fields=['owner', 'agent', 'status_at_ms'], name='task_by_owner'), models.Index(fields=['context_sha'], name='task_by_context')],
            },
        ),
        migrations.CreateModel(
            name='Overseer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('competence', models.TextField(blank=True)),
                ('assigned_at_ms', models.BigIntegerField()),
                ('room', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='overseers', to='rooms.room')),
                ('system', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='overseers', to='coordination.aisystem')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('user', 'system'), name='overseer_of_system'), models.UniqueConstraint(fields=('user', 'room'), name='overseer_of_room')],
            },
        ),
        migrations.CreateModel(
            name='Relay',
            fields=[
                ('task_id', models.CharField(max_length=36, primary_key=True, serialize=False)),
                ('upstream_task_id', runtime.fields.AnyTextField(blank=True)),
                ('upstream_context_id', runtime.fields.AnyTextField(blank=True)),
                ('step', models.CharField(choices=[('idle', 'Idle'), ('send', 'Send'), ('follow', 'Follow'), ('cancel', 'Cancel')], default='idle', max_length=8)),
                ('due_at_ms', models.BigIntegerField(help_text='When a worker may take the step up; its holder keeps postponing this.', null=True)),
                ('holder', models.CharField(blank=True, max_length=32)),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('size', models.BigIntegerField(default=0, help_text='Bytes of the task and its updates.')),
                ('request_sha', models.CharField(max_length=64)),
                ('envelope_sha', models.CharField(blank=True, max_length=64)),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to='coordination.gatewayagent')),
                ('entry', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, to='coordination.taskentry')),
            ],
            options={
                'indexes': [models.Index(fields=['due_at_ms'], name='relay_due')],
            },
        ),
    ]
