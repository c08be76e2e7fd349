import django.db.models.deletion
import runtime.fields
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Checkpoint',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('size', models.BigIntegerField(db_index=True)),
                ('note', models.TextField(help_text='The signed C2SP checkpoint.')),
                ('key_id', models.CharField(max_length=16)),
                ('signed_at_ms', models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='Erasure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('rev', models.BigIntegerField(null=True, unique=True)),
                ('kind', models.CharField(help_text='room, row, person or retention.', max_length=16)),
                ('subject', runtime.fields.AnyTextField(help_text='For a row, its table only: the id is erased too.')),
                ('reason', runtime.fields.AnyTextField()),
                ('erased_by', models.CharField(max_length=200)),
                ('at_ms', models.BigIntegerField()),
                ('records', models.BigIntegerField()),
                ('manifests', models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='Head',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('rev', models.BigIntegerField(default=0)),
                ('authority_rev', models.BigIntegerField(default=0, help_text='The last revision that changed a grant, policy, key or stop.')),
            ],
        ),
        migrations.CreateModel(
            name='Hold',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('selection', models.TextField()),
                ('reason', runtime.fields.AnyTextField()),
                ('placed_by', models.CharField(max_length=200)),
                ('placed_at_ms', models.BigIntegerField()),
                ('released_at_ms', models.BigIntegerField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name='IntegrityCheck',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('finished_at_ms', models.BigIntegerField()),
                ('rev', models.BigIntegerField()),
                ('manifests', models.BigIntegerField()),
                ('findings', models.TextField()),
            ],
        ),
        migrations.CreateModel(
            name='Retention',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('months', models.PositiveSmallIntegerField(help_text='Empty keeps everything.', null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Sequencer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('cursor', models.BigIntegerField(default=0, help_text='The highest manifest id in the tree.')),
                ('gaps', models.TextField(help_text='Ids below the cursor that may still commit: first, last, when noticed.')),
            ],
        ),
        migrations.CreateModel(
            name='SigningKey',
            fields=[
                ('key_id', models.CharField(max_length=16, primary_key=True, serialize=False)),
                ('number', models.PositiveIntegerField(unique=True)),
                ('public_key', models.CharField(max_length=60)),
                ('entry', models.TextField(help_text='Its signed entry in the published key history.')),
                ('created_at_ms', models.BigIntegerField()),
                ('retired_at_ms', models.BigIntegerField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Stop',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('scope', models.CharField(help_text='all, principal:NAME or room:SLUG', max_length=100, unique=True)),
                ('reason', runtime.fields.AnyTextField()),
                ('stopped_by', models.CharField(max_length=200)),
                ('stopped_at_ms', models.BigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='Citation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('target_sha', models.CharField(max_length=64)),
                ('rev', models.BigIntegerField()),
            ],
            options={
                'indexes': [models.Index(fields=['target_sha', 'rev'], name='citation_by_target')],
            },
        ),
        migrations.CreateModel(
            name='Delta',
            fields=[
                ('rev', models.BigIntegerField(primary_key=True, serialize=False)),
                ('sha', models.CharField(max_length=64)),
                ('operation', models.CharField(max_length=64)),
                ('at_ms', models.BigIntegerField()),
                ('once_key', models.CharField(help_text='Identifies a request that may be applied only once.', max_length=64, null=True)),
            ],
            options={
                'constraints': [models.UniqueConstraint(condition=models.Q(('once_key__isnull', False)), fields=('once_key',), name='delta_once_key')],
            },
        ),
        migrations.CreateModel(
            name='Manifest',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('manifest_id', runtime.fields.AnyTextField()),
                ('rev', models.BigIntegerField()),
                ('is_write', models.BooleanField()),
                ('issued_at_ms', models.BigIntegerField()),
                ('acting_agent', runtime.fields.AnyTextField()),
                ('operation', models.CharField(max_length=64)),
                ('outcome', models.CharField(help_text='ok, or the code of the refusal.', max_length=64)),
                ('scope', runtime.fields.AnyTextField(blank=True, help_text='workspace/W, room/SLUG or agent/A.')),
                ('capability', runtime.fields.AnyTextField(blank=True)),
                ('invariants', models.CharField(blank=True, help_text='Those witnessed, or the one that failed.', max_length=32)),
                ('result_sha', runtime.fields.AnyTextField()),
                ('leaf_hash', runtime.fields.AnyTextField()),
                ('body', models.BinaryField(null=True)),
            ],
            options={
                'indexes': [models.Index(fields=['manifest_id'], name='manifest_by_id'), models.Index(fields=['rev'], name='manifest_by_rev'), models.Index(fields=['issued_at_ms'], name='manifest_by_time'), models.Index(fields=['result_sha'], name='manifest_by_result'), models.Index(fields=['acting_agent', 'id'], name='manifest_by_agent'), models.Index(fields=['scope', 'id'], name='manifest_by_scope'), models.Index(condition=models.Q(models.Q(('operation', 'GetTask'), _negated=True), models.Q(('operation', 'SendMessage'), _negated=True), models.Q(('operation', 'rooms.discuss'), _negated=True), models.Q(('operation', 'rows.get'), _negated=True), models.Q(('operation', 'rows.insert'), _negated=True), models.Q(('operation', 'rows.put'), _negated=True)), fields=['operation', 'id'], name='manifest_by_operation'), models.Index(condition=models.Q(('invariants', ''), _negated=True), fields=['id'], name='manifest_cohorts'), models.Index(condition=models.Q(('outcome', 'ok'), _negated=True), fields=['id'], name='manifest_refusals')],
            },
        ),
        migrations.CreateModel(
            name='Principal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=64, unique=True)),
                ('is_human', models.BooleanField(default=False)),
                ('token_hash', models.CharField(max_length=64, unique=True)),
                ('public_keys', models.TextField(blank=True)),
                ('emails', models.TextField(blank=True)),
                ('grants', models.TextField(blank=True)),
                ('requires_envelope', models.BooleanField(default=False)),
                ('created_at_ms', models.BigIntegerField()),
                ('revoked_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('user', models.OneToOneField(blank=True, help_text='The admin login with which this person approves changes.', null=True, on_delete=django.db.models.deletion.PROTECT, to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='ErasedSpan',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.CharField(help_text='Keyed hash of an address or collection.', max_length=32)),
                ('first_rev', models.BigIntegerField()),
                ('until_rev', models.BigIntegerField(help_text='Empty means until the erasure.', null=True)),
                ('erasure', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, to='provenance.erasure')),
            ],
            options={
                'indexes': [models.Index(fields=['digest', 'first_rev'], name='erased_by_digest')],
            },
        ),
        migrations.CreateModel(
            name='Leaf',
            fields=[
                ('index', models.BigIntegerField(primary_key=True, serialize=False)),
                ('hash', models.BinaryField()),
                ('parents', models.BinaryField(help_text='The subtrees that end with this leaf, lowest first.')),
                ('manifest', models.OneToOneField(db_constraint=False, on_delete=django.db.models.deletion.DO_NOTHING, to='provenance.manifest')),
            ],
            options={
                'indexes': [models.Index(fields=['hash'], name='leaf_by_hash')],
            },
        ),
        migrations.CreateModel(
            name='Record',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.IntegerField()),
                ('address', runtime.fields.AnyTextField(null=True)),
                ('is_deletion', models.BooleanField(default=False)),
                ('body', models.BinaryField(help_text='Canonical {address, content, refs}.', null=True)),
                ('salt', models.BinaryField(null=True)),
                ('hash', models.CharField(max_length=64)),
                ('delta', models.ForeignKey(db_column='rev', db_constraint=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='records', to='provenance.delta')),
            ],
            options={
                'indexes': [models.Index(fields=['address', 'delta'], name='record_versions')],
            },
        ),
    ]
