import django.db.models.deletion
import runtime.fields
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Policy',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('workspace', runtime.fields.AnyTextField(unique=True)),
                ('mode', models.CharField(max_length=8)),
                ('warn_until_ms', models.BigIntegerField(blank=True, null=True)),
                ('require_human', models.BooleanField()),
                ('exempt_reasons', models.TextField()),
            ],
            options={
                'verbose_name_plural': 'policies',
            },
        ),
        migrations.CreateModel(
            name='Change',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('workspace', runtime.fields.AnyTextField()),
                ('name', runtime.fields.AnyTextField()),
                ('status', models.CharField(choices=[('open', 'Open'), ('awaiting_approval', 'Awaiting approval'), ('sealed', 'Sealed')], default='open', max_length=20)),
                ('members', models.TextField()),
                ('exempt', models.BooleanField(default=False)),
                ('flagged', models.BooleanField(default=False, help_text='It went through in warn mode.')),
                ('updated_at_ms', models.BigIntegerField(default=0)),
            ],
            options={
                'indexes': [models.Index(fields=['status', 'id'], name='change_by_status'), models.Index(condition=models.Q(('flagged', True)), fields=['id'], name='change_flagged')],
                'constraints': [models.UniqueConstraint(fields=('workspace', 'name'), name='change_name')],
            },
        ),
        migrations.CreateModel(
            name='CooperationRow',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('fanout', 'Fanout'), ('commit', 'Commit'), ('exemption', 'Exemption'), ('approval', 'Approval'), ('mode_change', 'Mode change'), ('seal', 'Seal'), ('flag', 'Flag')], max_length=12)),
                ('address', runtime.fields.AnyTextField()),
                ('rev', models.BigIntegerField()),
                ('recorded_by', runtime.fields.AnyTextField()),
                ('created_at_ms', models.BigIntegerField()),
                ('change', models.ForeignKey(help_text='None for a mode change.', null=True, on_delete=django.db.models.deletion.CASCADE, related_name='rows', to='cohorts.change')),
            ],
            options={
                'indexes': [models.Index(fields=['kind', 'created_at_ms'], name='cooperation_by_kind')],
            },
        ),
    ]
