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
            name='Head',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('rev', models.BigIntegerField(default=0)),
                ('authority_rev', models.BigIntegerField(default=0, help_text='The last revision that changed a grant, policy, key or stop.')),
            ],
        ),
        migrations.CreateModel(
            name='SigningKey',
            fields=[
                ('key_id', models.CharField(max_length=16, primary_key=True, serialize=False)),
                ('public_key', models.CharField(max_length=60)),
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
                'indexes': [models.Index(fields=['manifest_id'], name='manifest_by_id'), models.Index(fields=['rev'], name='manifest_by_rev'), models.Index(fields=['issued_at_ms'], name='manifest_by_time'), models.Index(fields=['result_sha'], name='manifest_by_result'), models.Index(fields=['acting_agent', 'id'], name='manifest_by_agent'), models.Index(fields=['scope', 'id'], name='manifest_by_scope'), models.Index(condition=models.Q(('outcome', 'ok'), _negated=True), fields=['id'], name='manifest_refusals')],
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
