import django.db.models.deletion
import rooms.models.seats
import runtime.fields
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Room',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.SlugField(max_length=64, unique=True)),
                ('about', runtime.fields.AnyTextField(blank=True, null=True)),
                ('config', models.TextField()),
                ('created_at_ms', models.BigIntegerField()),
                ('concluded_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('deleted_at_ms', models.BigIntegerField(blank=True, null=True)),
                ('event_seq', models.BigIntegerField(default=0, help_text="Also the room's state_revision.")),
                ('conversation_seq', models.BigIntegerField(default=0, help_text='The last event that changed the conversation.')),
                ('discussion_count', models.IntegerField(default=0)),
                ('turns', models.TextField(blank=True)),
                ('turn_epoch', models.BigIntegerField(default=0)),
                ('turn_revision', models.BigIntegerField(default=0)),
                ('deadlines', models.TextField(blank=True)),
                ('due_at_ms', models.BigIntegerField(blank=True, db_index=True, help_text='The soonest of the deadlines.', null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Seat',
            fields=[
                ('id', models.CharField(default=rooms.models.seats.new_id, max_length=36, primary_key=True, serialize=False)),
                ('display_name', runtime.fields.AnyTextField(blank=True, null=True)),
                ('role', models.CharField(choices=[('participant', 'Participant'), ('observer', 'Observer')], default='participant', max_length=16)),
                ('is_creator', models.BooleanField(default=False)),
                ('token_hash', models.CharField(blank=True, max_length=64, null=True, unique=True)),
                ('principal_name', models.CharField(blank=True, max_length=64)),
                ('joined_at_ms', models.BigIntegerField()),
                ('message_count', models.IntegerField(default=0)),
                ('room', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='seats', to='rooms.room')),
            ],
        ),
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('seq', models.BigIntegerField()),
                ('type', models.CharField(max_length=64)),
                ('seat_id', models.CharField(blank=True, max_length=36)),
                ('at_ms', models.BigIntegerField()),
                ('address', runtime.fields.AnyTextField()),
                ('size', models.IntegerField(help_text='Bytes in the record, to end a page before loading it.')),
                ('room', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='events', to='rooms.room')),
            ],
            options={
                'indexes': [models.Index(fields=['room', 'type', 'seq'], name='event_by_type')],
                'constraints': [models.UniqueConstraint(fields=('room', 'seq'), name='event_order')],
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
            options={
                'constraints': [models.UniqueConstraint(fields=('seat', 'request_id'), name='turn_request_id')],
            },
        ),
    ]
